/* The terminal: taking it, giving it back however the program ends, and waiting on it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    EVENT_NONE,
    EVENT_KEY,
    EVENT_CLICK,
    EVENT_WHEEL,
    EVENT_RESIZE,
    EVENT_END
} InputEventKind;

typedef struct {
    InputEventKind kind;
    char key[12]; /* one character in UTF-8, or a name: "enter", "space", "pgdn", "^U" */
    int x, y;     /* the cell that was clicked; the wheel gives the key "up" or "down" */
    int signal;   /* that ended it */
} InputEvent;

bool terminal_open(GError **error);
void terminal_close(void);

/* Sleeps until something happens, for at most `seconds`. */
InputEvent terminal_wait(double seconds);
/* Ends that sleep, from any thread. */
void terminal_wake(void);
/* Lends the terminal to a program, and waits for it to end. */
bool terminal_run(char **argv, GError **error);
/* Through OSC 52, so it reaches the clipboard over ssh too. */
void terminal_copy(const char *text);
