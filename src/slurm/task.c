#include "slurm/task.h"

#include <json.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/secrets.h"
#include "base/spawn.h"
#include "base/text.h"
#include "db/history.h"
#include "results/inputs.h"

static bool write_script(const char *folder, GError **error)
{
    g_autofree char *self = realpath(SPAWN_SELF, NULL);
    g_autofree char *command =
        text_join_words((const char *[]){self ? self : "kbench", TASK_ARGUMENT, folder, NULL});
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nexec %s\n", command);
    g_autofree char *path = g_build_filename(folder, "job.sh", NULL);
    return file_write(path, script, strlen(script), error);
}

static void add_text(void *key, void *text, void *object)
{
    if (text)
        json_object_object_add(object, key, json_object_new_string(text));
}

static void add_input(void *path, void *value, void *object)
{
    const Input *input = value;
    if (input_kind_is_under_test(input->kind))
        add_text(path, (char *)input->digest, object);
}

/* json-c keeps the order of an object's members, and passes any bytes through as they are. */
bool slurm_job_write(const char *folder, const SlurmJob *job, GError **error)
{
    g_autoptr(json_object) object = json_object_new_object();
    add_text("config", job->config, object);
    add_text("seed", job->seed, object);
    json_object_object_add(object, "tasks", json_object_new_int(job->share.tasks));
    json_object_object_add(object, "by_point", json_object_new_boolean(job->share.by_point));
    json_object *specs = json_object_new_object();
    for (guint i = 0; i < job->spec_files->len; i++) {
        const SpecFile *file = job->spec_files->pdata[i];
        g_autofree char *sealed = secrets_seal(file->text);
        add_text(file->path, sealed, specs);
    }
    json_object_object_add(object, "specs", specs);
    json_object *inputs = json_object_new_object();
    g_hash_table_foreach(job->inputs, add_input, inputs);
    json_object_object_add(object, "inputs", inputs);

    const char *text = json_object_to_json_string(object);
    g_autofree char *path = g_build_filename(folder, "job", NULL);
    return folder_make(folder, error) && file_write(path, text, strlen(text), error) &&
           write_script(folder, error);
}

static bool read_job(SlurmJob *job, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "job", NULL);
    g_autofree char *text = file_read(path, G_MAXINT, NULL, error);
    if (!text)
        return false;
    g_autoptr(json_object) object = json_tokener_parse(text);
    job->config = g_strdup(json_get_text(object, "config"));
    job->seed = g_strdup(json_get_text(object, "seed"));
    job->share.tasks = (int)json_get_int(object, "tasks");
    job->share.by_point = json_get_bool(object, "by_point");
    if (!job->config || job->share.tasks < 1)
        return fail_work(error, "%s is damaged, or is from another version of kbench", path);
    JSON_FOR_MEMBERS (json_get(object, "specs"), file)
        g_ptr_array_add(job->spec_files, spec_file_new(file.key, json_object_get_string(file.val)));
    JSON_FOR_MEMBERS (json_get(object, "inputs"), input)
        inputs_put(job->inputs,
                   (Input){input.key, json_object_get_string(input.val), INPUT_SOURCE});
    return true;
}

char *slurm_task_history(const char *folder, int task)
{
    return g_strdup_printf("%s/task_%d.db", folder, task);
}

static bool find_own_run(SlurmTask *task, GError **error)
{
    g_autoptr(History) history = history_open(task->history, HISTORY_SHARE, error);
    g_autoptr(GPtrArray) runs = history ? history_list_runs(history, error) : NULL;
    if (runs && runs->len)
        task->resume = ((const Run *)runs->pdata[0])->id;
    return runs != NULL;
}

SlurmTask *slurm_task_open(const char *folder, GError **error)
{
    g_autoptr(SlurmTask) task = g_new0(SlurmTask, 1);
    SlurmJob *job = &task->job;
    job->spec_files = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    job->inputs = inputs_new();
    if (!read_job(job, folder, error))
        return NULL;
    const char *id = g_getenv("SLURM_ARRAY_TASK_ID");
    guint64 number;
    if (!id || !g_ascii_string_to_unsigned(id, 10, 0, job->share.tasks - 1, &number, NULL)) {
        fail_input(error, "SLURM_ARRAY_TASK_ID names no task of this job");
        return NULL;
    }
    job->share.task = (int)number;
    task->history = slurm_task_history(folder, job->share.task);
    task->output_dir = g_strdup_printf("%s/task_%d", folder, job->share.task);
    return find_own_run(task, error) ? g_steal_pointer(&task) : NULL;
}

void slurm_task_free(SlurmTask *task)
{
    g_free(task->job.config);
    g_free(task->job.seed);
    g_ptr_array_unref(task->job.spec_files);
    g_hash_table_unref(task->job.inputs);
    g_free(task->history);
    g_free(task->output_dir);
    g_free(task);
}
