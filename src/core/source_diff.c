#include "core/source_diff.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/spawn.h"
#include "db/inputs.h"
#include "spec/spec.h"

/* One version of a file. If a run did not read the file, `name` is NULL. */
typedef struct {
    const char *name;
    GBytes *content;
} Version;

static int open_in_memory(GBytes *content)
{
    int fd = memfd_create("source", MFD_CLOEXEC);
    size_t size = 0;
    const void *bytes = content ? g_bytes_get_data(content, &size) : NULL;
    if (fd >= 0 && size && pwrite(fd, bytes, size, 0) != (ssize_t)size) {
        close(fd);
        return -1;
    }
    return fd;
}

/* `fds` hold the two versions, and then take the output. */
static bool run_diff(GString *out, Version base, Version other, const int fds[3], GError **error)
{
    g_autofree char *from =
        base.name ? g_build_filename("a", base.name, NULL) : g_strdup("/dev/null");
    g_autofree char *to =
        other.name ? g_build_filename("b", other.name, NULL) : g_strdup("/dev/null");
    const char *const argv[] = {"diff", "-up",       "--label",   from, "--label",
                                to,     "/dev/fd/3", "/dev/fd/4", NULL};
    pid_t pid =
        spawn_start(&(Spawn){.argv = argv, .fds = {0, fds[2], fds[2], fds[0], fds[1]}}, error);
    if (pid < 0)
        return false;
    int status = spawn_wait(pid);
    lseek(fds[2], 0, SEEK_SET);
    g_autofree char *text = file_read_descriptor(fds[2]);
    g_string_append(out, text);
    return (WIFEXITED(status) && WEXITSTATUS(status) <= 1) ||
           fail_work(error, "diff failed: %s", g_strstrip(text));
}

static bool append_diff(GString *out, Version base, Version other, GError **error)
{
    int fds[] = {open_in_memory(base.content), open_in_memory(other.content), open_in_memory(NULL)};
    bool ok = MIN(fds[0], MIN(fds[1], fds[2])) >= 0
                  ? run_diff(out, base, other, fds, error)
                  : fail_work(error, "cannot compare the sources: %s", g_strerror(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        if (fds[i] >= 0)
            close(fds[i]);
    }
    return ok;
}

static Version spec_version(const GPtrArray *files, guint index)
{
    const SpecFile *file = index < files->len ? files->pdata[index] : NULL;
    return file ? (Version){file->path, g_bytes_new_static(file->text, strlen(file->text))}
                : (Version){0};
}

static bool append_specs(GString *out, History *history, Run *const runs[2], GError **error)
{
    g_autoptr(GPtrArray) base = history_get_spec_files(history, runs[0]->id, error);
    g_autoptr(GPtrArray) other = base ? history_get_spec_files(history, runs[1]->id, error) : NULL;
    bool ok = other != NULL;
    for (guint i = 0; ok && i < MAX(base->len, other->len); i++) {
        Version from = spec_version(base, i), to = spec_version(other, i);
        ok = append_diff(out, from, to, error);
        g_bytes_unref(from.content);
        g_bytes_unref(to.content);
    }
    return ok;
}

/* Either input may be NULL. */
static bool append_source(GString *out, History *history, Run *const runs[2],
                          const Input *const inputs[2], GError **error)
{
    Version versions[2] = {0};
    bool is_kept = true;
    for (int side = 0; side < 2; side++) {
        if (!inputs[side])
            continue;
        versions[side] = (Version){input_short_name(inputs[side], runs[side]),
                                   history_get_sealed_source(history, inputs[side]->digest)};
        if (!versions[side].content && is_kept)
            g_string_append_printf(out, "%s differs, but the copy of run %" PRId64 " is not kept\n",
                                   versions[side].name, runs[side]->id);
        is_kept &= versions[side].content != NULL;
    }
    bool ok = !is_kept || append_diff(out, versions[0], versions[1], error);
    g_bytes_unref(versions[0].content);
    g_bytes_unref(versions[1].content);
    return ok;
}

static bool append_sources(GString *out, History *history, Run *const runs[2], GError **error)
{
    for (int side = 0; side < 2; side++) {
        g_autoptr(GPtrArray) sorted = inputs_sorted(runs[side]->inputs);
        for (guint i = 0; i < sorted->len; i++) {
            const Input *input = sorted->pdata[i];
            const Input *counterpart = inputs_counterpart(input, runs[side], runs[!side]);
            bool is_shown =
                counterpart ? side == 0 && counterpart->digest != input->digest &&
                                  (input_kind_is_kept(input->kind) || input->kind == INPUT_FORMAT1)
                            : input_kind_is_kept(input->kind);
            const Input *pair[2] = {side ? NULL : input, side ? input : counterpart};
            if (is_shown && !append_source(out, history, runs, pair, error))
                return false;
        }
    }
    return true;
}

static Run *load_run(History *history, const Query *query, GError **error)
{
    if (!query->id && query_is_file(history, query->name)) {
        fail_input(error, "%s is a file of results, and has no sources", query->name);
        return NULL;
    }
    int64_t id = query->id ? query->id : history_find_run(history, query->name, error);
    g_autoptr(Run) run = id ? history_get_run_with_inputs(history, id, error) : NULL;
    if (!run || run->config)
        return g_steal_pointer(&run);
    fail_input(error, "run %" PRId64 " has no sources: it was imported", id);
    return NULL;
}

char *source_diff(History *history, const Query *base_query, const Query *other_query,
                  GError **error)
{
    g_autoptr(Run) base = load_run(history, base_query, error);
    g_autoptr(Run) other = base ? load_run(history, other_query, error) : NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    Run *const runs[] = {base, other};
    if (!other || !append_specs(out, history, runs, error) ||
        !append_sources(out, history, runs, error))
        return NULL;
    return g_strdup(out->str);
}
