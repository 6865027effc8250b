#include "device/probe.h"

#include <stdio.h>
#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_read.h"
#include "base/spawn.h"
#include "base/text.h"

/* A driver may print too, so each device is a line of this mark and a JSON object. */
#define MARK "kbench-device "

void probe_print_device(const Device *device)
{
    g_autoptr(GString) line = g_string_new("\n" MARK "{");
    json_put_text(line, "model", device->model);
    json_put_text(line, "identity", device->identity);
    json_put_text(line, "driver", device->driver);
    json_put_value(line, "is_cpu", value_bool(device->is_cpu));
    json_put_value(line, "max_threads", value_int(device->limits.max_threads));
    json_put_value(line, "max_shared", value_int(device->limits.max_shared));
    json_put_value(line, "warp", value_int(device->limits.warp));
    json_put_value(line, "cores", value_int(device->limits.cores));
    json_put_value(line, "l2", value_int(device->limits.l2));
    json_put_text(line, "arch", device->limits.arch);
    printf("%s}\n", line->str);
}

static const char *intern_member(json_object *object, const char *key)
{
    const char *text = json_get_text(object, key);
    return text && *text ? text_intern(text) : NULL;
}

static void read_device(void *context, const char *line)
{
    GArray *devices = context;
    if (!g_str_has_prefix(line, MARK))
        return;
    const char *json = line + strlen(MARK);
    g_autoptr(json_object) object = json_parse(json, strlen(json));
    if (!object)
        return;
    Device device = {
        .model = intern_member(object, "model"),
        .identity = intern_member(object, "identity"),
        .driver = intern_member(object, "driver"),
        .is_cpu = json_get_bool(object, "is_cpu"),
        .ordinal = (int)devices->len,
        .limits.max_threads = json_get_int(object, "max_threads"),
        .limits.max_shared = json_get_int(object, "max_shared"),
        .limits.warp = json_get_int(object, "warp"),
        .limits.cores = json_get_int(object, "cores"),
        .limits.l2 = json_get_int(object, "l2"),
        .limits.arch = intern_member(object, "arch"),
    };
    g_array_append_val(devices, device);
}

bool probe_list(const DeviceKind *kind, GArray *devices, GError **error)
{
    const char *argv[] = {SPAWN_SELF, PROBE_ARGUMENT, kind->name, NULL};
    g_autoptr(Child) child = child_run(
        &(ChildRequest){.argv = argv, .timeout = 120, .on_line = read_device, .context = devices});
    if (child_succeeded(child))
        return devices->len || fail_work(error, "its driver finds none");
    g_autofree char *why =
        child->end == CHILD_EXITED ? text_last_line(child->err) : child_explain(child);
    return fail_work(error, "%s", why);
}
