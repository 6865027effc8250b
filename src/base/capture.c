#include "base/capture.h"
#include "base/secrets.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

enum { KEPT_BYTES = 32768, LONGEST_LINE = 4096 };

static void end_line(Capture *capture)
{
    g_autofree char *line = g_utf8_make_valid(capture->line->str, (gssize)capture->line->len);
    capture->on_line(capture->context, g_strchomp(line));
    g_string_truncate(capture->line, 0);
}

/* A carriage return ends a line too, since what follows a progress bar is written over it. */
static void split_lines(Capture *capture, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        const char *feed = memchr(bytes, '\n', end - bytes);
        const char *back = memchr(bytes, '\r', (feed ? feed : end) - bytes);
        feed = back ? back : feed;
        size_t length = (feed ? feed : end) - bytes;
        g_string_append_len(capture->line, bytes,
                            (gssize)MIN(length, LONGEST_LINE - capture->line->len));
        if (feed && capture->line->len)
            end_line(capture);
        bytes += length + 1;
    }
}

static void trim_tail(Capture *capture)
{
    size_t excess = capture->tail->len - MIN(capture->tail->len, KEPT_BYTES);
    g_string_erase(capture->tail, 0, (gssize)excess);
    capture->dropped += excess;
}

void capture_add(Capture *capture, const char *bytes, size_t size)
{
    if (!capture->head) {
        capture->head = g_string_new(NULL);
        capture->tail = g_string_new(NULL);
        capture->line = g_string_new(NULL);
    }
    if (capture->on_line)
        split_lines(capture, bytes, size);
    size_t for_head = MIN(size, KEPT_BYTES - capture->head->len);
    g_string_append_len(capture->head, bytes, (gssize)for_head);
    g_string_append_len(capture->tail, bytes + for_head, (gssize)(size - for_head));
    if (capture->tail->len / 4 > KEPT_BYTES)
        trim_tail(capture);
}

static void hide_secrets(GString *part)
{
    g_autofree char *text = g_utf8_make_valid(part->str, (gssize)part->len);
    secrets_hide_in(&text);
    g_string_assign(part, text);
}

/* A secret that the cut goes through would not be found, so the parts beside the cut go too. The
 * whole secrets are hidden first, or the wider cut could go through one of those. */
static void widen_cut(Capture *capture)
{
    size_t margin = secrets_longest();
    if (!margin || capture->keeps_secrets)
        return;
    GString *head = capture->head, *tail = capture->tail;
    hide_secrets(head);
    hide_secrets(tail);
    size_t kept = head->len + tail->len;
    const char *line_end = strrchr(head->str, '\n');
    size_t head_end = line_end ? line_end + 1 - head->str : 0;
    g_string_truncate(head, MAX(head_end, head->len - MIN(margin, head->len)));
    g_string_erase(tail, 0, (gssize)MIN(strcspn(tail->str, "\n"), margin));
    capture->dropped += kept - head->len - tail->len;
}

char *capture_finish(Capture *capture)
{
    if (!capture->head)
        return g_strdup("");
    if (capture->line->len)
        end_line(capture);
    trim_tail(capture);
    g_autoptr(GString) all = capture->head;
    if (capture->dropped) {
        widen_cut(capture);
        g_string_append_printf(all, "\n[%" PRIu64 " bytes left out]\n", capture->dropped);
    }
    g_string_append_len(all, capture->tail->str, (gssize)capture->tail->len);
    g_string_free(capture->tail, true);
    g_string_free(capture->line, true);
    char *text = g_utf8_make_valid(all->str, (gssize)all->len);
    if (!capture->keeps_secrets)
        secrets_hide_in(&text);
    capture->head = capture->tail = capture->line = NULL;
    capture->dropped = 0;
    return text;
}
