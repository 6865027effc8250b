#include "device/device.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"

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

Device device_cpu(void)
{
    const char *name = text_intern("cpu");
    return (Device){.name = name, .model = cpu_model(), .identity = name, .is_cpu = true};
}

int device_cpu_count(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                             : (int)g_get_num_processors();
}

Lock *device_lock_new(const Device *device, GError **error)
{
    /* Not $TMPDIR, which differs between the users and the jobs that share a device. */
    const char *dir = g_getenv("KBENCH_LOCK_DIR");
    dir = dir && *dir ? dir : "/tmp/kbench-locks";
    if (mkdir(dir, 0777) == 0)
        chmod(dir, 01777);
    g_autofree char *name = file_safe_name(device->identity);
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return folder_make(dir, error) ? lock_new(path, error) : NULL;
}
