/* A write keeps a journal beside the file while it lasts, and changes a counter in the file's
 * header. So a copy is whole if there was no journal before or after it, and the header has stayed
 * the same. The journal of a task that has died is copied too, and SQLite mends the copy. */
#include "slurm/task_copy.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

enum { HEADER_BYTES = 100 };

/* Returns NULL if there is no file. */
static char *read_stamp(const char *path)
{
    guchar header[HEADER_BYTES];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOENT ? NULL : g_strdup("unreadable");
    size_t size = fread(header, 1, sizeof header, file);
    fclose(file);
    return g_base64_encode(header, size);
}

History *task_copy_open(const char *path, bool is_live, const char *folder, char **stamp,
                        GError **error)
{
    g_autofree char *journal = g_strconcat(path, "-journal", NULL);
    g_autofree char *copy = g_build_filename(folder, "task.db", NULL);
    g_autofree char *copied_journal = g_strconcat(copy, "-journal", NULL);
    g_autofree char *before = read_stamp(path);
    bool has_journal = access(journal, F_OK) == 0;
    if (!before || g_strcmp0(before, *stamp) == 0 || (has_journal && is_live) ||
        (has_journal && !file_copy(journal, copied_journal, error)) ||
        !file_copy(path, copy, error))
        return NULL;
    bool is_whole = has_journal || access(journal, F_OK) != 0;
    g_autofree char *after = read_stamp(path);
    if (!is_whole || g_strcmp0(before, after) != 0)
        return NULL;
    g_autoptr(GError) failure = NULL;
    History *history = history_open(copy, HISTORY_FOREIGN, &failure);
    if (!history) {
        g_autoptr(GString) message = g_string_new(failure->message);
        g_string_replace(message, copy, path, 0);
        fail_work(error, "%s", message->str);
        return NULL;
    }
    /* A header that was rolled back may come again, from the task's next write. */
    g_free(*stamp);
    *stamp = has_journal ? NULL : g_steal_pointer(&after);
    return history;
}
