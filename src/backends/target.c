#include "backends/target.h"

#include <string.h>

#include "backends/backend.h"
#include "base/text.h"

const DeviceKind *target_kind(const char *target)
{
    g_autoptr(GPtrArray) kinds = backends_list_kinds();
    for (guint i = 0; target && i < kinds->len; i++) {
        const DeviceKind *kind = kinds->pdata[i];
        for (const char *const *word = kind->target_words; *word; word++) {
            if (strstr(target, *word))
                return kind;
        }
    }
    return NULL;
}

const char *target_arch(const char *target)
{
    g_autoptr(GPtrArray) kinds = backends_list_kinds();
    for (guint i = 0; i < kinds->len; i++) {
        const DeviceKind *kind = kinds->pdata[i];
        const char *arch = kind->arch_of_target ? kind->arch_of_target(target) : NULL;
        if (arch)
            return arch;
    }
    const char *colon = strchr(target, ':');
    return colon ? colon + 1 : target;
}

/* Features may follow an architecture's name, as in sm_90a and gfx90a:xnack-. */
static const Architecture *find_architecture(const char *arch)
{
    g_autoptr(GPtrArray) kinds = backends_list_kinds();
    for (guint i = 0; i < kinds->len; i++) {
        const DeviceKind *kind = kinds->pdata[i];
        for (const Architecture *known = kind->architectures; known && known->name; known++) {
            if (g_str_has_prefix(arch, known->name) && !g_ascii_isdigit(arch[strlen(known->name)]))
                return known;
        }
    }
    return NULL;
}

Limits target_limits(const char *target)
{
    Limits limits = {.arch = text_intern(target_arch(target))};
    const Architecture *known = find_architecture(limits.arch);
    if (known) {
        limits.max_threads = known->max_threads;
        limits.max_shared = (int64_t)known->shared_kib * 1024;
        limits.warp = known->warp;
    }
    return limits;
}
