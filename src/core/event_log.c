#include "core/event_log.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

void event_log_note(FILE *out, const char *text)
{
    g_autofree char *printable = text_printable(text, true);
    fprintf(out, "kbench: %s\n", printable);
}

static void write_result(FILE *out, const Event *event)
{
    Status status = event->result.status;
    g_autofree char *outcome =
        status == STATUS_OK ? units_format_time(event->result.time_ms)
                            : g_strjoin(": ", status_name(status), event->result.error, NULL);
    g_autofree char *text = g_strjoin("  ", event->result.label, outcome, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "[%" PRId64, event->progress->finished);
    if (event->progress->total >= 0)
        g_string_append_printf(line, "/%" PRId64, event->progress->total);
    g_string_append(line, "] ");
    text_append_printable(line, text, false);
    fprintf(out, "%s\n", line->str);
}

static void write_command(FILE *out, const Event *event)
{
    g_autofree char *text =
        g_strconcat("$ ", event->command.line, "\n", event->command.output, NULL);
    g_autofree char *printable = text_printable(g_strchomp(text), true);
    fprintf(out, "%s\n", printable);
}

void event_log_write(FILE *out, const Event *event)
{
    if (event->kind == EVENT_NOTE)
        event_log_note(out, event->note);
    else if (event->kind == EVENT_RESULT)
        write_result(out, event);
    else if (event->kind == EVENT_COMMAND)
        write_command(out, event);
}

static void on_event(void *out, const Event *event)
{
    event_log_write(out, event);
}

Listener event_log_listener(FILE *out, bool verbose)
{
    return (Listener){
        on_event, out, {[EVENT_NOTE] = true, [EVENT_RESULT] = true, [EVENT_COMMAND] = verbose}};
}
