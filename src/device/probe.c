/* Lists a back end's devices in a process of its own, since that loads a driver. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "backends/backend.h"
#include "base/child.h"
#include "base/error.h"
#include "base/json.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/words.h"
#include "worker/subprocess.h"

/* A driver may print too, so our lines are marked. Each is a JSON array of these. */
#define MARK "kbench-device "
enum {
    MODEL,
    IDENTITY,
    DRIVER,
    ARCH,
    IS_CPU,
    MAX_THREADS,
    MAX_SHARED,
    WARP,
    CORES,
    L2,
    FIELD_COUNT
};

static void print_device(const Device *device)
{
    const Limits *limits = &device->limits;
    const char *texts[] = {device->model, device->identity, device->driver, limits->arch};
    const int64_t numbers[] = {device->is_cpu, limits->max_threads, limits->max_shared,
                               limits->warp,   limits->cores,       limits->l2};
    g_autoptr(GPtrArray) fields = words_new();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        words_add(fields, texts[i] ? texts[i] : "");
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        words_add_printf(fields, "%" PRId64, numbers[i]);
    g_autoptr(GString) line = g_string_new("\n" MARK);
    json_append_texts(line, words_lend(fields));
    puts(line->str);
}

int probe_serve(char **args)
{
    const Backend *backend = backend_find(args[0]);
    g_autoptr(GArray) devices = g_array_new(false, true, sizeof(Device));
    g_autoptr(GError) error = NULL;
    if (!backend || !backend->list(devices, &error)) {
        fprintf(stderr, "%s\n", error ? error->message : "there is no such back end");
        return EXIT_WORK;
    }
    for (guint i = 0; i < devices->len; i++)
        print_device(&g_array_index(devices, Device, i));
    return EXIT_DONE;
}

static const char *intern_field(const char *text)
{
    return *text ? text_intern(text) : NULL;
}

static void take_line(void *devices, const char *line)
{
    g_auto(GStrv) fields =
        g_str_has_prefix(line, MARK) ? json_parse_texts(line + strlen(MARK)) : NULL;
    if (!fields || g_strv_length(fields) != FIELD_COUNT)
        return;
    int64_t n[FIELD_COUNT];
    for (int i = IS_CPU; i < FIELD_COUNT; i++)
        n[i] = g_ascii_strtoll(fields[i], NULL, 10);
    Device device = {
        .model = intern_field(fields[MODEL]),
        .identity = intern_field(fields[IDENTITY]),
        .driver = intern_field(fields[DRIVER]),
        .is_cpu = n[IS_CPU],
        .ordinal = (int)((GArray *)devices)->len,
        .limits = {n[MAX_THREADS], n[MAX_SHARED], n[WARP], n[CORES], n[L2],
                   intern_field(fields[ARCH])},
    };
    g_array_append_val((GArray *)devices, device);
}

bool probe_list(const char *kind, GArray *devices, GError **error)
{
    const char *argv[] = {SPAWN_SELF, PROBE_ARGUMENT, kind, NULL};
    g_autoptr(Child) child = child_run(
        &(ChildRequest){.argv = argv, .timeout = 120, .on_line = take_line, .context = devices});
    if (child_succeeded(child))
        return devices->len || fail_work(error, "its driver finds none");
    g_autofree char *why =
        child->end == CHILD_EXITED ? text_last_line(child->err) : child_explain(child);
    return fail_work(error, "%s", why);
}
