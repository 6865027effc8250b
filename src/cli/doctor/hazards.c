/* Finds what would spoil a measurement. It only reads settings. */
#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "cli/doctor/doctor.h"
#include "device/cgroup.h"

static char *read_setting(const char *path)
{
    char *text = file_read(path, 4096, NULL, NULL);
    return text ? g_strstrip(text) : g_strdup("");
}

static bool setting_is(const char *path, const char *value)
{
    g_autofree char *text = read_setting(path);
    return g_str_equal(text, value);
}

static void add_all(GPtrArray *findings, const char *device, const GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++)
        doctor_add(findings, device, "conditions", FINDING_WARNING, "%s",
                   (const char *)sentences->pdata[i]);
}

void doctor_find_host_hazards(GPtrArray *findings)
{
    g_autoptr(GPtrArray) sentences = words_new();
    int cores = device_cpu_count();
    g_autofree char *loads = read_setting("/proc/loadavg");
    double load = g_ascii_strtod(loads, NULL), quota = cgroup_cpu_quota("");
    if (load > 0.25 * g_get_num_processors() + 0.5)
        words_add_printf(sentences, "the load is %.1f, and this process has %d cores", load, cores);
    if (quota < cores)
        words_add_printf(sentences, "its control group is paused past %.1f cores' time, of %d",
                         quota, cores);
    g_autofree char *governor =
        read_setting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    if (*governor && !g_str_equal(governor, "performance"))
        words_add_printf(sentences, "the governor %s changes the CPU's clock with its load",
                         governor);
    if (setting_is("/sys/devices/system/cpu/intel_pstate/no_turbo", "0") ||
        setting_is("/sys/devices/system/cpu/cpufreq/boost", "1"))
        words_add(sentences, "turbo boost changes the CPU's clock with its temperature");
    add_all(findings, "host", sentences);
}

void doctor_find_device_hazards(const DoctorDevice *self)
{
    static const char *const blocking[][2] = {
        {"cuda", "CUDA_LAUNCH_BLOCKING"},
        {"hip", "HIP_LAUNCH_BLOCKING"},
        {"hip", "AMD_SERIALIZE_KERNEL"},
    };
    const Device *device = &self->device;
    g_autoptr(GPtrArray) sentences = words_new();
    if (device->kind->list_hazards)
        device->kind->list_hazards(device->identity, true, sentences);
    for (size_t i = 0; i < G_N_ELEMENTS(blocking); i++) {
        const char *value = g_getenv(blocking[i][1]);
        if (g_str_equal(blocking[i][0], self->backend->name) && value &&
            g_ascii_strtoll(value, NULL, 10))
            words_add_printf(sentences, "%s makes each launch wait, so times hold its latency",
                             blocking[i][1]);
    }
    add_all(self->findings, device->name, sentences);
}
