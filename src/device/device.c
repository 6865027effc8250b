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
    return (Device){
        .name = name, .model = cpu_model(), .identity = name, .kind = name, .is_cpu = true};
}

int device_cpu_count(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                             : (int)g_get_num_processors();
}

const char *device_target_kind(const char *target)
{
    static const char *const signs[][2] = {
        {"nvidia", DEVICE_CUDA}, {"cuda", DEVICE_CUDA},   {"sm_", DEVICE_CUDA},
        {"amd", DEVICE_HIP},     {"gfx", DEVICE_HIP},     {"mi3", DEVICE_HIP},
        {"metal", DEVICE_METAL}, {"apple", DEVICE_METAL},
    };
    for (size_t i = 0; target && i < G_N_ELEMENTS(signs); i++) {
        if (strstr(target, signs[i][0]))
            return signs[i][1];
    }
    return NULL;
}

const char *device_target_arch(const char *target)
{
    static const char *const products[][2] = {
        {"mi250x", "gfx90a"}, {"mi300a", "gfx942"}, {"mi300x", "gfx942"},
        {"mi325x", "gfx942"}, {"mi350x", "gfx950"}, {"mi355x", "gfx950"},
    };
    const char *arch =
        strchr(target, ':') && !g_str_has_prefix(target, "gfx") ? strchr(target, ':') + 1 : target;
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        if (g_str_equal(arch, products[i][0]))
            return products[i][1];
    }
    return arch;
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
