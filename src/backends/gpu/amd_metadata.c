#include "backends/gpu/amd_metadata.h"

#include <string.h>

#include "base/json_read.h"

/* These bytes are the note's type, 32, and its owner's name padded to 8 bytes. The map follows. */
static const char note_mark[] = "\x20\0\0\0AMDGPU\0";
enum { MAX_DEPTH = 16, REGISTER_BYTES = 4 };

typedef struct {
    const guint8 *at, *end;
    int depth;
} Reader;

static json_object *read_value(Reader *reader);

/* MessagePack's numbers are big-endian. */
static uint64_t read_number(Reader *reader, int bytes)
{
    uint64_t number = 0;
    for (int i = 0; i < bytes && reader->at < reader->end; i++)
        number = number << 8 | *reader->at++;
    return number;
}

static json_object *read_text(Reader *reader, size_t length)
{
    length = MIN(length, (size_t)(reader->end - reader->at));
    reader->at += length;
    return json_object_new_string_len((const char *)reader->at - length, (int)length);
}

static json_object *read_items(Reader *reader, uint64_t count, bool keyed)
{
    json_object *items = keyed ? json_object_new_object() : json_object_new_array();
    if (++reader->depth > MAX_DEPTH)
        reader->at = reader->end;
    for (uint64_t i = 0; i < count && reader->at < reader->end; i++) {
        json_object *first = read_value(reader);
        if (keyed) {
            json_object_object_add(items, first ? json_object_get_string(first) : "",
                                   read_value(reader));
            json_object_put(first);
        } else {
            json_object_array_add(items, first);
        }
    }
    reader->depth--;
    return items;
}

/* Reads only the types that compilers write in this note. Any other type ends the reading. */
static json_object *read_value(Reader *reader)
{
    int tag = (int)read_number(reader, 1);
    if (tag < 0x80)
        return json_object_new_int(tag);
    if (tag < 0xa0)
        return read_items(reader, tag & 0xf, tag < 0x90);
    if (tag < 0xc0)
        return read_text(reader, tag & 0x1f);
    if (tag == 0xc2 || tag == 0xc3)
        return json_object_new_boolean(tag & 1);
    if (tag >= 0xcc && tag <= 0xcf)
        return json_object_new_int64((int64_t)read_number(reader, 1 << (tag - 0xcc)));
    if (tag >= 0xd9 && tag <= 0xdb)
        return read_text(reader, read_number(reader, 1 << (tag - 0xd9)));
    if (tag >= 0xdc && tag <= 0xdf)
        return read_items(reader, read_number(reader, 2 << (tag & 1)), tag >= 0xde);
    reader->at = reader->end;
    return NULL;
}

static const char *text_of(json_object *map, const char *key)
{
    const char *text = json_get_text(map, key);
    return text ? text : "";
}

/* Returns the text that the mangled name of every instance of a template contains, such as 4gemmI
 * for ns::gemm<float, 8>. */
static char *mangled_stem(const char *name)
{
    g_autofree char *base = g_strstrip(g_strndup(name, strcspn(name, "<")));
    const char *colon = strrchr(base, ':'), *last = colon ? colon + 1 : base;
    return g_strdup_printf("%zu%s%s", strlen(last), last,
                           strchr(name, '<') ? "I"
                           : colon           ? "E"
                                             : "");
}

/* hipcc gives no symbol, and nor does ROCm 5 for a name such as gemm<2 * 4>. The kernel is then the
 * template's only instance. */
static json_object *find_kernel(json_object *metadata, const char *symbol, const char *name)
{
    g_autofree char *stem = mangled_stem(name);
    json_object *kernel, *found = NULL;
    int matches = 0;
    for (size_t i = 0; (kernel = json_at(json_get(metadata, "amdhsa.kernels"), i)); i++) {
        const char *its = text_of(kernel, ".name");
        if (symbol ? g_str_equal(its, symbol) : g_str_equal(its, name) || strstr(its, stem)) {
            found = kernel;
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

static void take_kernel(Signature *signature, json_object *kernel)
{
    g_free(signature->symbol);
    signature->symbol = g_strdup(text_of(kernel, ".name"));
    signature->sizes = g_array_new(false, false, sizeof(int));
    json_object *arg;
    for (size_t i = 0; (arg = json_at(json_get(kernel, ".args"), i)); i++) {
        int size = (int)json_get_int(arg, ".size");
        if (!g_str_has_prefix(text_of(arg, ".value_kind"), "hidden_"))
            g_array_append_val(signature->sizes, size);
    }
    signature->has_usage = true;
    signature->registers = json_get_int(kernel, ".vgpr_count");
    signature->shared = json_get_int(kernel, ".group_segment_fixed_size");
    signature->spills = REGISTER_BYTES * json_get_int(kernel, ".vgpr_spill_count");
    signature->stack = json_get_int(kernel, ".private_segment_fixed_size");
}

void amd_metadata_inspect(const RtcBuild *build, const char *name, Signature *signature)
{
    const guint8 *note = memmem(build->code, build->code_size, note_mark, sizeof note_mark);
    if (!note)
        return;
    Reader reader = {note + sizeof note_mark, (guint8 *)build->code + build->code_size, 0};
    json_object *metadata = read_value(&reader);
    json_object *kernel = find_kernel(metadata, signature->symbol, name);
    if (kernel)
        take_kernel(signature, kernel);
    json_object_put(metadata);
}
