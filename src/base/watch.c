#include "base/watch.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/error.h"

/* An open does not say whether it is for reading, so these states join the WATCH_ flags. */
enum { OPENED = 1 << 2, OPENED_AFTER_WRITE = 1 << 3 };

struct Watch {
    int fd;
    GHashTable *folders; /* from a watch descriptor to its path */
    GHashTable *states;  /* from a path to its flags */
};

Watch *watch_new(GError **error)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0) {
        fail_work(error, "inotify: %s", g_strerror(errno));
        return NULL;
    }
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){fd, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return watch;
}

void watch_free(Watch *watch)
{
    if (!watch)
        return;
    close(watch->fd);
    g_hash_table_unref(watch->folders);
    g_hash_table_unref(watch->states);
    g_free(watch);
}

bool watch_add(Watch *watch, const char *folder)
{
    int id = inotify_add_watch(watch->fd, folder, IN_ONLYDIR | IN_OPEN | IN_CLOSE | IN_MOVED_TO);
    if (id < 0 || g_hash_table_contains(watch->folders, GINT_TO_POINTER(id)))
        return false;
    return g_hash_table_insert(watch->folders, GINT_TO_POINTER(id), g_strdup(folder));
}

static unsigned next_state(unsigned state, uint32_t event)
{
    if (event & IN_OPEN)
        return state | (state & WATCH_WRITTEN ? OPENED_AFTER_WRITE : OPENED);
    if (event & IN_CLOSE_NOWRITE)
        return state & OPENED_AFTER_WRITE ? state : state | WATCH_READ;
    return state | WATCH_WRITTEN;
}

static void note_event(Watch *watch, const struct inotify_event *event)
{
    const char *folder = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));
    if (!folder || !event->len || event->mask & IN_ISDIR)
        return;
    char *path = g_build_filename(folder, event->name, NULL);
    unsigned state = GPOINTER_TO_UINT(g_hash_table_lookup(watch->states, path));
    g_hash_table_insert(watch->states, path, GUINT_TO_POINTER(next_state(state, event->mask)));
}

void watch_take(Watch *watch, WatchFunc *take, void *context)
{
    _Alignas(struct inotify_event) char buffer[16384];
    for (ssize_t got; (got = read(watch->fd, buffer, sizeof buffer)) > 0;) {
        for (ssize_t at = 0; take && at < got;) {
            const struct inotify_event *event = (const void *)(buffer + at);
            note_event(watch, event);
            at += (ssize_t)sizeof *event + event->len;
        }
    }
    GHashTableIter next;
    g_hash_table_iter_init(&next, watch->states);
    for (void *path, *value; take && g_hash_table_iter_next(&next, &path, &value);) {
        /* A library that is still loaded has been opened, and not closed. */
        unsigned state = GPOINTER_TO_UINT(value);
        take(context, path, state == OPENED ? WATCH_READ : state & (WATCH_READ | WATCH_WRITTEN));
    }
    g_hash_table_remove_all(watch->states);
}
