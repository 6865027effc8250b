#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/units.h"
#include "core/event_log.h"

static bool bar_is_shown;

void progress_clear(void)
{
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = false;
}

static void append_count(GString *line, const Progress *progress)
{
    g_string_append_printf(line, "%" PRId64, progress->finished);
    if (progress->total >= 0)
        g_string_append_printf(line, "/%" PRId64, progress->total);
}

static void append_bar(GString *line, double share)
{
    enum { CELLS = 20 };
    bool unicode = g_get_charset(NULL);
    for (int i = 0; i < CELLS; i++) {
        bool full = i < (int)(share * CELLS);
        g_string_append(line, unicode ? (full ? "█" : "░") : (full ? "#" : "."));
    }
    g_string_append_c(line, ' ');
}

static void append_times(GString *line, const Progress *progress, double share)
{
    g_autofree char *elapsed = units_format_clock(progress->elapsed);
    g_string_append_printf(line, "  %s", elapsed);
    if (share > 0 && share < 1 && progress->elapsed > 1) {
        g_autofree char *left = units_format_clock(progress->elapsed * (1 / share - 1));
        g_string_append_printf(line, ", about %s left", left);
    }
}

static void draw_bar(const Progress *progress, const Totals *totals)
{
    g_autoptr(GString) line = g_string_new(NULL);
    double share = progress->total > 0 ? (double)progress->finished / (double)progress->total : 0;
    if (progress->total > 0)
        append_bar(line, share);
    append_count(line, progress);
    if (totals->failed)
        g_string_append_printf(line, "  %" PRId64 " failed", totals->failed);
    if (progress->builds)
        g_string_append_printf(line, "  built %" PRId64 "/%" PRId64, progress->builds_done,
                               progress->builds);
    append_times(line, progress, share);

    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    long room = MIN(g_utf8_strlen(line->str, -1), size.ws_col ? size.ws_col - 1 : 79);
    *g_utf8_offset_to_pointer(line->str, room) = '\0';
    fprintf(stderr, "\r%s\033[K", line->str);
}

static void on_event(G_GNUC_UNUSED void *context, const Event *event)
{
    if (event->kind == EVENT_PROGRESS) {
        draw_bar(event->progress, event->totals);
        bar_is_shown = true;
        return;
    }
    progress_clear();
    event_log_write(stderr, event);
}

Listener progress_listener(bool verbose)
{
    bool has_bar = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (Listener){
        .on_event = on_event,
        .wants = {[EVENT_NOTE] = true,
                  [EVENT_RESULT] = verbose || !has_bar,
                  [EVENT_COMMAND] = verbose,
                  [EVENT_PROGRESS] = has_bar},
    };
}
