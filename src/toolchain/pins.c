#include "toolchain/pins.h"

#include <pthread.h>

#include "base/error.h"
#include "base/text.h"

struct Pins {
    Digests *digests;
    pthread_mutex_t lock;
    GHashTable *first; /* path to its digest */
    GQueue fresh;      /* its paths that pins_take_new has yet to give */
};

Pins *pins_new(Digests *digests)
{
    Pins *pins = g_new0(Pins, 1);
    pins->digests = digests;
    pthread_mutex_init(&pins->lock, NULL);
    pins->first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return pins;
}

void pins_free(Pins *pins)
{
    g_queue_clear(&pins->fresh);
    g_hash_table_unref(pins->first);
    pthread_mutex_destroy(&pins->lock);
    g_free(pins);
}

static bool compare(Pins *pins, const char *path, bool pin, GError **error)
{
    const char *now = digests_of(pins->digests, path);
    pthread_mutex_lock(&pins->lock);
    const char *first = g_hash_table_lookup(pins->first, path);
    if (!first && pin) {
        g_queue_push_tail(&pins->fresh, g_strdup(path));
        g_hash_table_insert(pins->first, pins->fresh.tail->data, (char *)now);
    }
    pthread_mutex_unlock(&pins->lock);
    return !first || g_str_equal(first, now) ||
           fail_work(error,
                     "%s has changed since the run began, and results of the two versions must not "
                     "be mixed",
                     path);
}

bool pins_hold(Pins *pins, const char *const *paths, GError **error)
{
    for (; paths && *paths; paths++) {
        if (!compare(pins, *paths, true, error))
            return false;
    }
    return true;
}

bool pins_check(Pins *pins, const char *path, GError **error)
{
    return compare(pins, path, false, error);
}

bool pins_restore(Pins *pins, GHashTable *inputs, GError **error)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, inputs);
    for (void *path, *digest; g_hash_table_iter_next(&next, &path, &digest);) {
        pthread_mutex_lock(&pins->lock);
        g_hash_table_insert(pins->first, g_strdup(path), (char *)text_intern(digest));
        pthread_mutex_unlock(&pins->lock);
        if (!pins_check(pins, path, error))
            return false;
    }
    return true;
}

const char *pins_take_new(Pins *pins, const char **digest)
{
    pthread_mutex_lock(&pins->lock);
    const char *path = g_queue_pop_head(&pins->fresh);
    *digest = path ? g_hash_table_lookup(pins->first, path) : NULL;
    pthread_mutex_unlock(&pins->lock);
    return path;
}
