#include "backends/gpu/signature.h"

#include "backends/backend.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/json_read.h"

#define SIGNATURE_SUFFIX ".signature"

static void signature_clear(void *self)
{
    Signature *signature = self;
    g_free(signature->symbol);
    g_clear_pointer(&signature->sizes, g_array_unref);
}

GArray *signatures_new(guint count)
{
    GArray *signatures = g_array_new(false, true, sizeof(Signature));
    g_array_set_clear_func(signatures, signature_clear);
    return g_array_set_size(signatures, count);
}

static void print_usage(const GArray *signatures)
{
    Signature most = {0};
    for (guint i = 0; i < signatures->len; i++) {
        const Signature *one = &g_array_index(signatures, Signature, i);
        if (!one->has_usage)
            return;
        most.registers = MAX(most.registers, one->registers);
        most.shared = MAX(most.shared, one->shared);
        most.spills = MAX(most.spills, one->spills);
        most.stack = MAX(most.stack, one->stack);
    }
    backend_print_metric("registers", most.registers);
    backend_print_metric("shared (B)", most.shared);
    backend_print_metric("spills (B)", most.spills);
    backend_print_metric("stack (B)", most.stack);
}

static void append_signature(GString *json, const Signature *signature)
{
    json_put_text(g_string_append_c(json, '{'), "symbol", signature->symbol);
    json_put_value(json, "cuda_major", value_int(signature->cuda_major));
    if (signature->sizes) {
        json_append_key(json, "sizes");
        g_string_append_c(json, '[');
        for (guint i = 0; i < signature->sizes->len; i++)
            g_string_append_printf(json, "%s%d", i ? ", " : "",
                                   g_array_index(signature->sizes, int, i));
        g_string_append_c(json, ']');
    }
    g_string_append_c(json, '}');
}

bool signatures_save(const char *binary, const GArray *signatures, GError **error)
{
    print_usage(signatures);
    g_autoptr(GString) json = g_string_new("{\"kernels\": [");
    for (guint i = 0; i < signatures->len; i++)
        append_signature(i ? g_string_append(json, ", ") : json,
                         &g_array_index(signatures, Signature, i));
    g_string_append(json, "]}");
    g_autofree char *path = g_strconcat(binary, SIGNATURE_SUFFIX, NULL);
    return file_write(path, json->str, json->len, error);
}

GArray *signatures_read(const char *binary, guint count, GError **error)
{
    g_autofree char *path = g_strconcat(binary, SIGNATURE_SUFFIX, NULL);
    size_t size;
    g_autofree char *text = file_read(path, G_MAXINT, &size, NULL);
    g_autoptr(json_object) json = text ? json_parse(text, size) : NULL;
    g_autoptr(GArray) signatures = signatures_new(count);
    for (guint i = 0; i < count; i++) {
        Signature *signature = &g_array_index(signatures, Signature, i);
        json_object *item = json_at(json_get(json, "kernels"), i);
        if (!(signature->symbol = g_strdup(json_get_text(item, "symbol")))) {
            fail_work(error, "%s is missing or damaged", path);
            return NULL;
        }
        signature->cuda_major = (int)json_get_int(item, "cuda_major");
        json_object *sizes = json_get_typed(item, "sizes", json_type_array);
        if (sizes)
            signature->sizes = g_array_new(false, false, sizeof(int));
        for (size_t s = 0; s < json_length(sizes); s++)
            g_array_append_vals(signature->sizes, &(int){json_object_get_int(json_at(sizes, s))},
                                1);
    }
    return g_steal_pointer(&signatures);
}
