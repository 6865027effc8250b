#include "device/select.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "device/probe.h"

/* Returns the user's list of visible devices, or NULL if there is none. */
static const char *visibility_mask(const DeviceKind *kind)
{
    return kind->visibility_variable ? g_getenv(kind->visibility_variable()) : NULL;
}

static bool has_visible_device(const DeviceKind *kind)
{
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Device));
    const char *mask = visibility_mask(kind);
    if (kind->list_with_tool)
        kind->list_with_tool(listed);
    return listed->len && (!mask || (*mask && *mask != '-'));
}

static const DeviceKind *guess_kind(const DeviceRequest *request)
{
    const GPtrArray *kinds = request->known_kinds;
    for (guint i = 0; i < kinds->len; i++) {
        if (has_visible_device(kinds->pdata[i]))
            return kinds->pdata[i];
    }
    bool asks_for_gpus = request->count > 1 || request->names;
    for (guint i = 0; asks_for_gpus && i < kinds->len; i++) {
        if (visibility_mask(kinds->pdata[i]))
            return kinds->pdata[i];
    }
    return &device_kind_cpu;
}

/* A token is an index, the start of a UUID, or a MIG instance. The vendors' tools do not list MIG
 * instances here, so the token alone describes one. */
static Device describe(const DeviceKind *kind, const char *token, const GArray *listed,
                       const char *target)
{
    Device device = {0};
    for (guint i = 0; i < listed->len; i++) {
        const Device *known = &g_array_index(listed, Device, i);
        if (g_str_equal(known->token, token) ||
            (known->identity && g_str_has_prefix(token, "GPU-") &&
             g_str_has_prefix(known->identity, token)))
            device = *known;
    }
    device.kind = kind;
    g_autofree char *name =
        g_strdup_printf("%s:%s", kind->name, device.token ? device.token : token);
    device.name = text_intern(name);
    device.token = text_intern(token);
    device.identity = device.identity ? device.identity : device.name;
    device.model = device.model ? device.model : text_intern(target ? target : kind->name);
    return device;
}

/* Lists the tokens of the visible devices. With no mask and no listed devices, it trusts
 * `count`. */
static GStrv visible_tokens(const DeviceKind *kind, const GArray *listed, int count)
{
    const char *mask = visibility_mask(kind);
    GPtrArray *tokens = words_new();
    g_auto(GStrv) entries = g_strsplit(mask ? mask : "", ",", -1);
    /* The drivers end the list at its first bad entry, so this does too. */
    for (char **entry = entries; *entry && g_ascii_isalnum(*g_strstrip(*entry)); entry++) {
        if (!g_strv_contains(words_lend(tokens), *entry))
            words_add(tokens, *entry);
    }
    for (int i = 0; !mask && i < (listed->len ? (int)listed->len : count); i++)
        words_add_printf(tokens, "%d", i);
    return words_finish(tokens);
}

static bool refuse_count(const DeviceKind *kind, int wanted, int visible, GError **error)
{
    const char *mask = visibility_mask(kind);
    if (mask)
        return fail_input(error, "%d GPU%s needed, but %s=%s shows %d", wanted,
                          wanted > 1 ? "s are" : " is", kind->visibility_variable(), mask, visible);
    return fail_input(error, "--num-gpu: %d GPUs are needed, but this machine has %d", wanted,
                      visible);
}

/* A number names the mask's entry of that text if there is one, and else a position in the mask. */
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

/* Returns how many devices the request implies, for when neither a mask nor a tool gives a
 * count. */
static int implied_count(const DeviceRequest *request)
{
    int count = MAX(request->count, 1);
    for (const char *const *name = request->names; name && *name; name++) {
        const char *digits = strchr(*name, ':') ? strchr(*name, ':') + 1 : *name;
        count = MAX(count, (int)MIN(g_ascii_strtoull(digits, NULL, 10), 1023) + 1);
    }
    return count;
}

static bool pick_tokens(GPtrArray *picked, const DeviceKind *kind, const GArray *listed,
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

static const DeviceKind *choose_kind(const DeviceRequest *request)
{
    if (request->asks_driver)
        return request->kind;
    const char *first_name = request->names ? *request->names : NULL;
    for (guint i = 0; first_name && i < request->known_kinds->len; i++) {
        const DeviceKind *kind = request->known_kinds->pdata[i];
        if (g_str_has_prefix(first_name, kind->name))
            return kind;
    }
    return request->kind ? request->kind : guess_kind(request);
}

static bool add_cpu(GArray *slots, const DeviceRequest *request, GError **error)
{
    Device cpu = device_cpu();
    g_array_append_val(slots, cpu);
    bool names_gpu = request->names && *request->names && !wants_all(request) &&
                     !g_str_equal(*request->names, cpu.name);
    return (request->count < 2 && !names_gpu) ||
           fail_input(error, "%s: %s", names_gpu ? "--device" : "--num-gpu",
                      request->asks_driver
                          ? "this kernel's back end is the CPU"
                          : "no GPU was found; say which kind with --target-accelerator");
}

/* A driver lists only the devices that the mask shows, in the mask's order. */
bool device_ask_driver(const DeviceKind *kind, GArray *listed, GError **error)
{
    if (!probe_list(kind, listed, error))
        return fail_within(error, "no %s device can be used", kind->name);
    g_auto(GStrv) tokens = visible_tokens(kind, listed, 0);
    g_array_set_size(listed, MIN(listed->len, g_strv_length(tokens)));
    for (guint i = 0; i < listed->len; i++) {
        Device *device = &g_array_index(listed, Device, i);
        device->kind = kind;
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
    const DeviceKind *kind = choose_kind(request);
    g_autoptr(GArray) slots = g_array_new(false, false, sizeof(Device));
    if (kind == &device_kind_cpu)
        return add_cpu(slots, request, error) ? g_steal_pointer(&slots) : NULL;
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Device));
    g_autoptr(GPtrArray) tokens = words_new();
    if (!request->asks_driver && kind->list_with_tool)
        kind->list_with_tool(listed);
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
    const DeviceKind *kind = devices[0]->kind;
    if (!kind->visibility_variable)
        return;
    g_autoptr(GString) tokens = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(tokens, "%s%s", i ? "," : "", devices[i]->token);
    words_add_printf(env, "%s=%s", kind->visibility_variable(), tokens->str);
    if (kind->add_visibility)
        kind->add_visibility(env, count);
}
