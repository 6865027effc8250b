#include "slurm/job_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/words.h"

/* The file is a list of fields, each ended by a NUL, so that any bytes come back as they were:
 * dir, tasks, by_point; then for each entry its kind, and two texts. */
enum { HEAD_FIELDS = 3, ENTRY_FIELDS = 3 };

static void add_field(GString *out, const char *text)
{
    g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

static void add_entry(GString *out, const char *kind, const char *first, const char *second)
{
    add_field(out, kind);
    add_field(out, first);
    add_field(out, second);
}

static void add_input(void *path, void *digest, void *out)
{
    add_entry(out, "input", path, digest);
}

static bool write_script(const char *folder, GError **error)
{
    char *self = realpath(SPAWN_SELF, NULL);
    g_autofree char *command =
        text_join_words((const char *[]){self ? self : "kbench", TASK_ARGUMENT, folder, NULL});
    free(self);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nexec %s\n", command);
    g_autofree char *path = g_build_filename(folder, "job.sh", NULL);
    return file_write(path, script, strlen(script), error);
}

bool job_file_write(const char *folder, const JobFile *job, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *tasks = g_strdup_printf("%d", job->share.tasks);
    add_entry(out, job->dir, tasks, job->share.by_point ? "points" : "problems");
    for (char **arg = job->args; *arg; arg++)
        add_entry(out, "arg", *arg, "");
    for (guint i = 0; i < job->files->len; i++) {
        const SpecFile *file = job->files->pdata[i];
        add_entry(out, "spec", file->path, file->text);
    }
    g_hash_table_foreach(job->inputs, add_input, out);
    g_autofree char *path = g_build_filename(folder, "job", NULL);
    return folder_make(folder, error) && file_write(path, out->str, out->len, error) &&
           write_script(folder, error);
}

JobFile *job_file_read(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "job", NULL);
    size_t size;
    g_autofree char *bytes = file_read(path, G_MAXINT, &size, error);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    for (size_t at = 0; bytes && at < size; at += strlen(bytes + at) + 1)
        g_ptr_array_add(fields, bytes + at);
    if (bytes && fields->len < HEAD_FIELDS)
        fail_work(error, "%s is damaged", path);
    if (fields->len < HEAD_FIELDS)
        return NULL;

    char **field = (char **)fields->pdata;
    JobFile *job = g_new0(JobFile, 1);
    job->dir = g_strdup(field[0]);
    job->share =
        (Share){0, (int)g_ascii_strtoll(field[1], NULL, 10), g_str_equal(field[2], "points")};
    job->files = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    job->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GPtrArray *args = words_new();
    for (guint i = HEAD_FIELDS; i + ENTRY_FIELDS <= fields->len; i += ENTRY_FIELDS) {
        if (g_str_equal(field[i], "arg"))
            words_add(args, field[i + 1]);
        else if (g_str_equal(field[i], "spec"))
            g_ptr_array_add(job->files, spec_file_new(field[i + 1], field[i + 2]));
        else
            g_hash_table_insert(job->inputs, g_strdup(field[i + 1]), g_strdup(field[i + 2]));
    }
    job->args = words_finish(args);
    return job;
}

void job_file_free(JobFile *job)
{
    g_free(job->dir);
    g_strfreev(job->args);
    g_ptr_array_unref(job->files);
    g_hash_table_unref(job->inputs);
    g_free(job);
}

char *job_file_history(const char *folder, int task)
{
    return g_strdup_printf("%s/task_%d.db", folder, task);
}
