#include "device/select.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "device/smi.h"
#include "worker/subprocess.h"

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

static const char *guess_kind(const DeviceRequest *request)
{
    static const char *const kinds[] = {DEVICE_CUDA, DEVICE_HIP, NULL};
    for (const char *const *kind = kinds; *kind; kind++) {
        g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Device));
        const char *mask = g_getenv(mask_variable(*kind));
        smi_list(*kind, listed);
        if (listed->len && (!mask || (*mask && *mask != '-')))
            return *kind;
    }
    for (const char *const *kind = kinds; (request->count > 1 || request->names) && *kind; kind++) {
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
    const char *variable = mask_variable(kind), *mask = variable ? g_getenv(variable) : NULL;
    if (mask)
        return fail_input(error, "%d GPU%s needed, but %s=%s shows %d", wanted,
                          wanted > 1 ? "s are" : " is", variable, mask, visible);
    return fail_input(error, "--num-gpu: %d GPUs are needed, but this machine has %d", wanted,
                      visible);
}

/* A number is first taken for what the mask calls a device, and else for a place in the mask. */
static const char *find_token(char **tokens, const char *name)
{
    const char *wanted = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    for (char **token = tokens; *token; token++) {
        if (g_str_equal(*token, wanted))
            return *token;
    }
    guint64 place;
    return *tokens && g_ascii_string_to_unsigned(wanted, 10, 0, g_strv_length(tokens) - 1, &place,
                                                 NULL)
               ? tokens[place]
               : NULL;
}

static bool wants_all(const DeviceRequest *request)
{
    return request->names && g_strv_contains(request->names, "all");
}

static bool pick_named(GPtrArray *picked, char **tokens, const char *const *names, GError **error)
{
    for (; *names; names++) {
        const char *token = find_token(tokens, *names);
        g_autofree char *visible = g_strjoinv(", ", tokens);
        if (!token)
            return fail_input(error, "--device: %s is not among the visible devices (%s)", *names,
                              visible);
        if (!g_strv_contains(words_lend(picked), token))
            words_add(picked, token);
    }
    return true;
}

/* How many there must be for the request to make sense, where nothing says how many there are. */
static int implied_count(const DeviceRequest *request)
{
    int count = MAX(request->count, 1);
    for (const char *const *name = request->names; name && *name; name++) {
        const char *digits = strchr(*name, ':') ? strchr(*name, ':') + 1 : *name;
        count = MAX(count, (int)MIN(g_ascii_strtoull(digits, NULL, 10), 1023) + 1);
    }
    return count;
}

static bool pick_tokens(GPtrArray *picked, const char *kind, const GArray *listed,
                        const DeviceRequest *request, GError **error)
{
    g_auto(GStrv) tokens = visible_tokens(kind, listed, implied_count(request));
    int visible = (int)g_strv_length(tokens), count = MAX(request->count, 1);
    if (visible < count)
        return refuse_count(kind, count, visible, error);
    if (request->names && *request->names && !wants_all(request))
        return pick_named(picked, tokens, request->names, error);
    for (int i = 0; i < (wants_all(request) ? visible : count); i++)
        words_add(picked, tokens[i]);
    return true;
}

static const char *choose_kind(const DeviceRequest *request)
{
    if (request->asks_driver)
        return request->kind;
    static const char *const kinds[] = {DEVICE_CPU,    DEVICE_CUDA,  DEVICE_HIP,
                                        DEVICE_OPENCL, DEVICE_METAL, NULL};
    for (const char *const *kind = kinds; request->names && *request->names && *kind; kind++) {
        if (g_str_has_prefix(*request->names, *kind))
            return *kind;
    }
    return request->kind ? request->kind : guess_kind(request);
}

static bool add_cpu(GArray *slots, const DeviceRequest *request, GError **error)
{
    Device cpu = device_cpu();
    g_array_append_val(slots, cpu);
    bool names_gpu = request->names && *request->names && !wants_all(request) &&
                     !g_str_equal(*request->names, DEVICE_CPU);
    return (request->count < 2 && !names_gpu) ||
           fail_input(error, "%s: %s", names_gpu ? "--device" : "--num-gpu",
                      request->asks_driver
                          ? "this kernel's back end is the CPU"
                          : "no GPU was found; say which kind with --target-accelerator");
}

/* A driver lists only what the mask shows, in the mask's order. */
bool device_ask_driver(const char *kind, GArray *listed, GError **error)
{
    if (!probe_list(kind, listed, error))
        return fail_within(error, "no %s device can be used", kind);
    g_auto(GStrv) tokens = visible_tokens(kind, listed, 0);
    g_array_set_size(listed, MIN(listed->len, g_strv_length(tokens)));
    for (guint i = 0; i < listed->len; i++) {
        Device *device = &g_array_index(listed, Device, i);
        device->kind = text_intern(kind);
        device->token = text_intern(tokens[i]);
        device->ordinal = (int)i;
        if (device->is_cpu)
            device->identity = device_cpu().identity;
    }
    return true;
}

static bool check_alike(const GArray *slots, GError **error)
{
    const Device *first = &g_array_index(slots, Device, 0);
    for (const Device *other = first + 1; other < first + slots->len; other++) {
        if (other->model != first->model)
            return fail_input(error,
                              "a kernel is compiled for one model, but %s is %s and %s is %s "
                              "(choose with --device)",
                              first->name, first->model, other->name, other->model);
    }
    return true;
}

GArray *device_choose(const DeviceRequest *request, GError **error)
{
    const char *kind = choose_kind(request);
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(Device));
    if (g_str_equal(kind, DEVICE_CPU))
        return add_cpu(slots, request, error) ? g_steal_pointer(&slots) : NULL;
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Device));
    g_autoptr(GPtrArray) tokens = words_new();
    if (!request->asks_driver)
        smi_list(kind, listed);
    if ((request->asks_driver && !device_ask_driver(kind, listed, error)) ||
        !pick_tokens(tokens, kind, listed, request, error))
        return NULL;
    for (guint i = 0; i < tokens->len; i++) {
        Device device = describe(kind, tokens->pdata[i], listed, request->target);
        g_array_append_val(slots, device);
    }
    return !request->asks_driver || check_alike(slots, error) ? g_steal_pointer(&slots) : NULL;
}

void device_confine(GPtrArray *env, const Device *const *devices, int count)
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
