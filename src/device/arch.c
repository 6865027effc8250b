#include "device/arch.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

enum { KIB = 1024, MOST_THREADS = 1024 };

/* `shared` is the most that a block can have, with what it asks for at its launch. Cores and
 * cache differ between the products of one architecture, so they are not here. */
static const struct {
    const char *arch;
    int shared_kib, warp;
} known[] = {
    {"sm_50", 48, 32},   {"sm_52", 48, 32},   {"sm_53", 48, 32},   {"sm_60", 48, 32},
    {"sm_61", 48, 32},   {"sm_62", 48, 32},   {"sm_70", 96, 32},   {"sm_72", 96, 32},
    {"sm_75", 64, 32},   {"sm_80", 163, 32},  {"sm_86", 99, 32},   {"sm_87", 163, 32},
    {"sm_89", 99, 32},   {"sm_90", 227, 32},  {"sm_100", 227, 32}, {"sm_103", 227, 32},
    {"sm_110", 227, 32}, {"sm_120", 99, 32},  {"sm_121", 99, 32},  {"gfx900", 64, 64},
    {"gfx906", 64, 64},  {"gfx908", 64, 64},  {"gfx90a", 64, 64},  {"gfx940", 64, 64},
    {"gfx941", 64, 64},  {"gfx942", 64, 64},  {"gfx950", 160, 64}, {"gfx1010", 64, 32},
    {"gfx1030", 64, 32}, {"gfx1031", 64, 32}, {"gfx1100", 64, 32}, {"gfx1101", 64, 32},
    {"gfx1102", 64, 32}, {"gfx1150", 64, 32}, {"gfx1151", 64, 32}, {"gfx1200", 64, 32},
    {"gfx1201", 64, 32},
};

Limits arch_limits(const char *target)
{
    const char *arch = device_target_arch(target);
    Limits limits = {.arch = text_intern(arch)};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        /* Features may follow, as in sm_90a and gfx90a:xnack-. */
        if (!g_str_has_prefix(arch, known[i].arch) || g_ascii_isdigit(arch[strlen(known[i].arch)]))
            continue;
        limits.max_threads = MOST_THREADS;
        limits.max_shared = (int64_t)known[i].shared_kib * KIB;
        limits.warp = known[i].warp;
    }
    return limits;
}

double arch_host_cache(int index)
{
    g_autofree char *path =
        g_strdup_printf("/sys/devices/system/cpu/cpu0/cache/index%d/size", index);
    g_autofree char *text = file_read(path, 4096, NULL, NULL);
    double bytes;
    return text && units_parse_bytes(g_strstrip(text), &bytes) ? bytes : 0;
}

Limits arch_host_limits(void)
{
    Limits limits = {.cores = device_cpu_count(), .l2 = (int64_t)arch_host_cache(2)};
    struct utsname system;
    if (uname(&system) == 0)
        limits.arch = text_intern(system.machine);
    return limits;
}
