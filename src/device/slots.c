#include "device/slots.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "device/smi.h"

static bool is_set(const char *variable)
{
    return g_getenv(variable) != NULL;
}

/* HIP_VISIBLE_DEVICES picks among those that ROCR_VISIBLE_DEVICES lets through. Slurm sets
 * CUDA_VISIBLE_DEVICES beside the latter, to the same list. */
static const char *mask_variable(const char *kind)
{
    if (g_str_equal(kind, DEVICE_HIP))
        return is_set("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "ROCR_VISIBLE_DEVICES";
    return g_str_equal(kind, DEVICE_CUDA) ? "CUDA_VISIBLE_DEVICES" : NULL;
}

static const char *guess_kind(const SlotRequest *request)
{
    static const char *const kinds[] = {DEVICE_CUDA, DEVICE_HIP, NULL};
    for (const char *const *kind = kinds; *kind; kind++) {
        g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Device));
        const char *mask = g_getenv(mask_variable(*kind));
        smi_list(*kind, listed);
        if (listed->len && (!mask || (*mask && *mask != '-')))
            return *kind;
    }
    for (const char *const *kind = kinds; request->count > 1 && *kind; kind++) {
        if (is_set(mask_variable(*kind)))
            return *kind;
    }
    return DEVICE_CPU;
}

/* A token is an index, the start of a UUID, or a MIG instance, which no tool here lists. */
static Device describe(const char *kind, const char *token, const GArray *listed,
                       const char *target)
{
    Device device = {.kind = text_intern(kind)};
    for (guint i = 0; i < listed->len; i++) {
        const Device *known = &g_array_index(listed, Device, i);
        if (g_str_equal(known->token, token) ||
            (known->identity && g_str_has_prefix(token, "GPU-") &&
             g_str_has_prefix(known->identity, token)))
            device = *known;
    }
    g_autofree char *name = g_strdup_printf("%s:%s", kind, device.token ? device.token : token);
    device.name = text_intern(name);
    device.token = text_intern(token);
    device.identity = device.identity ? device.identity : device.name;
    device.model = device.model ? device.model : text_intern(target ? target : kind);
    return device;
}

/* With neither a mask nor a tool to ask, the user's count is taken on trust. */
static GStrv visible_tokens(const char *kind, const GArray *listed, int count)
{
    const char *variable = mask_variable(kind), *mask = variable ? g_getenv(variable) : NULL;
    GPtrArray *tokens = words_new();
    g_auto(GStrv) entries = g_strsplit(mask ? mask : "", ",", -1);
    /* As for the drivers, the list ends at its first bad entry. */
    for (char **entry = entries; *entry && g_ascii_isalnum(*g_strstrip(*entry)); entry++) {
        if (!g_strv_contains(words_lend(tokens), *entry))
            words_add(tokens, *entry);
    }
    for (int i = 0; !mask && i < (listed->len ? (int)listed->len : count); i++)
        words_add_printf(tokens, "%d", i);
    return words_finish(tokens);
}

static bool refuse_count(const char *kind, int wanted, int visible, GError **error)
{
    const char *variable = mask_variable(kind), *mask = g_getenv(variable);
    if (mask)
        return fail_input(error, "%d GPU%s needed, but %s=%s shows %d", wanted,
                          wanted > 1 ? "s are" : " is", variable, mask, visible);
    return fail_input(error, "--num-gpu: %d GPUs are needed, but this machine has %d", wanted,
                      visible);
}

GArray *slots_choose(const SlotRequest *request, GError **error)
{
    const char *kind = request->kind ? request->kind : guess_kind(request);
    int count = MAX(request->count, 1);
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(Device));
    if (g_str_equal(kind, DEVICE_CPU)) {
        Device cpu = device_cpu();
        g_array_append_val(slots, cpu);
        if (count == 1)
            return g_steal_pointer(&slots);
        fail_input(error, "--num-gpu: say which GPUs, with --target-accelerator");
        return NULL;
    }
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Device));
    smi_list(kind, listed);
    g_auto(GStrv) tokens = visible_tokens(kind, listed, count);
    if ((int)g_strv_length(tokens) < count) {
        refuse_count(kind, count, (int)g_strv_length(tokens), error);
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        Device device = describe(kind, tokens[i], listed, request->target);
        g_array_append_val(slots, device);
    }
    return g_steal_pointer(&slots);
}

void slots_confine(GPtrArray *env, const Device *const *devices, int count)
{
    const char *kind = devices[0]->kind, *variable = mask_variable(kind);
    if (!variable)
        return;
    g_autoptr(GString) tokens = g_string_new(NULL);
    g_autoptr(GString) ordinals = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        g_string_append_printf(tokens, "%s%s", i ? "," : "", devices[i]->token);
        g_string_append_printf(ordinals, "%s%d", i ? "," : "", i);
    }
    words_add_printf(env, "%s=%s", variable, tokens->str);
    /* The indices are then nvidia-smi's, which go by bus. */
    if (g_str_equal(kind, DEVICE_CUDA) && !is_set(variable) && !is_set("CUDA_DEVICE_ORDER"))
        words_add(env, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    /* HIP would apply this one too, to what the other has left. */
    if (g_str_equal(variable, "ROCR_VISIBLE_DEVICES") && is_set("CUDA_VISIBLE_DEVICES"))
        words_add_printf(env, "CUDA_VISIBLE_DEVICES=%s", ordinals->str);
}
