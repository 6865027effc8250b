/* The events through which a front end follows a run in its own process. */
#pragma once

#include "results/record.h"
#include "results/run.h"

/* Counts the results of a whole run. A result that is only built counts as ok. */
typedef struct {
    int64_t ok, failed, skipped;
    int first_failure; /* the exit status of the first benchmark that failed with one, or 0 */
} Totals;

typedef enum {
    EVENT_NOTE,     /* There is a warning, or a reason why the run waits. */
    EVENT_RESULT,   /* A result has been committed. */
    EVENT_COMMAND,  /* A compiler or a benchmark has ended. */
    EVENT_PROGRESS, /* This comes several times a second, and once at the end. */
    EVENT_KIND_COUNT,
} EventKind;

/* An event is valid only during the call. Its text is as users and their programs gave it, so it is
 * not yet safe to show on a terminal. */
typedef struct {
    EventKind kind;
    const Progress *progress; /* A note may lack these two. */
    const Totals *totals;
    union {
        const char *note;
        struct {
            const char *label;
            Status status;
            double time_ms;    /* NAN unless it is ok */
            const char *error; /* or NULL */
        } result;
        struct {
            const char *line, *output;
        } command;
    };
} Event;

/* The engine calls `on_event` on its own threads, one call at a time. */
typedef struct {
    void (*on_event)(void *context, const Event *event);
    void *context;
    bool wants[EVENT_KIND_COUNT];
} Listener;

static inline void listener_send(const Listener *listener, const Event *event)
{
    if (listener->wants[event->kind])
        listener->on_event(listener->context, event);
}

static inline void listener_note(const Listener *listener, const char *text)
{
    listener_send(listener, &(Event){.kind = EVENT_NOTE, .note = text});
}
