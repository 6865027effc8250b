#include "device/device.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

static const char *cpu_model(void)
{
    g_autofree char *info = file_read("/proc/cpuinfo", G_MAXINT, NULL, NULL);
    const char *line = info ? strstr(info, "model name") : NULL;
    const char *colon = line ? strchr(line, ':') : NULL;
    if (colon) {
        g_autofree char *model = g_strndup(colon + 1, strcspn(colon + 1, "\n"));
        return text_intern(g_strstrip(model));
    }
    struct utsname system;
    return text_intern(uname(&system) == 0 ? system.machine : "cpu");
}

const DeviceKind device_kind_cpu = {.name = "cpu"};

Device device_cpu(void)
{
    const char *name = text_intern(device_kind_cpu.name);
    return (Device){
        .name = name,
        .model = cpu_model(),
        .identity = name,
        .kind = &device_kind_cpu,
        .is_cpu = true,
    };
}

int device_cpu_count(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                             : (int)g_get_num_processors();
}

double device_cpu_cache_bytes(int index)
{
    g_autofree char *path =
        g_strdup_printf("/sys/devices/system/cpu/cpu0/cache/index%d/size", index);
    g_autofree char *text = file_read(path, 4096, NULL, NULL);
    double bytes;
    return text && units_parse_bytes(g_strstrip(text), &bytes) ? bytes : 0;
}

Limits device_cpu_limits(void)
{
    Limits limits = {.cores = device_cpu_count(), .l2 = (int64_t)device_cpu_cache_bytes(2)};
    struct utsname system;
    if (uname(&system) == 0)
        limits.arch = text_intern(system.machine);
    return limits;
}

Lock *device_lock_new(const Device *device, GError **error)
{
    /* $TMPDIR would not do, since it differs between the users and the jobs that share a device. */
    const char *dir = g_getenv("KBENCH_LOCK_DIR");
    dir = dir && *dir ? dir : "/tmp/kbench-locks";
    if (mkdir(dir, 0777) == 0)
        chmod(dir, 01777);
    g_autofree char *name = file_safe_name(device->identity);
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return folder_make(dir, error) ? lock_new(path, error) : NULL;
}
