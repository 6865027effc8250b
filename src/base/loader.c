#include "base/loader.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/child.h"
#include "base/file.h"
#include "base/words.h"

/* The file may be damaged or foreign, so every offset is checked. */
typedef struct {
    GMappedFile *file;
    const char *bytes;
    size_t size;
    ElfW(Ehdr) header;
} Binary;

static void binary_clear(Binary *binary)
{
    g_clear_pointer(&binary->file, g_mapped_file_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Binary, binary_clear)

static bool read_at(const Binary *binary, size_t offset, void *into, size_t size)
{
    if (offset > binary->size || size > binary->size - offset)
        return false;
    memcpy(into, binary->bytes + offset, size);
    return true;
}

static bool open_binary(Binary *binary, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    binary->file = g_mapped_file_new(path, false, NULL);
    if (!binary->file)
        return false;
    binary->bytes = g_mapped_file_get_contents(binary->file);
    binary->size = g_mapped_file_get_length(binary->file);
    const ElfW(Ehdr) *header = &binary->header;
    return read_at(binary, 0, &binary->header, sizeof binary->header) &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN);
}

bool loader_is_binary(const char *path)
{
    g_auto(Binary) binary = {0};
    return open_binary(&binary, path);
}

/* `address` is one that the segment must hold, or 0 for any. */
static bool find_segment(const Binary *binary, unsigned type, size_t address, ElfW(Phdr) * segment)
{
    for (size_t i = 0; i < binary->header.e_phnum; i++) {
        if (read_at(binary, binary->header.e_phoff + i * sizeof *segment, segment,
                    sizeof *segment) &&
            segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_filesz))
            return true;
    }
    return false;
}

static GArray *read_dynamic_section(const Binary *binary)
{
    GArray *entries = g_array_new(false, false, sizeof(ElfW(Dyn)));
    ElfW(Phdr) segment;
    ElfW(Dyn) entry;
    if (!find_segment(binary, PT_DYNAMIC, 0, &segment))
        return entries;
    for (size_t at = segment.p_offset; read_at(binary, at, &entry, sizeof entry) && entry.d_tag;
         at += sizeof entry)
        g_array_append_val(entries, entry);
    return entries;
}

/* Returns the offset of the string table, or the file's size if there is none. */
static size_t find_strings(const Binary *binary, const GArray *entries)
{
    ElfW(Phdr) segment;
    for (guint i = 0; i < entries->len; i++) {
        const ElfW(Dyn) *entry = &g_array_index(entries, ElfW(Dyn), i);
        if (entry->d_tag == DT_STRTAB && find_segment(binary, PT_LOAD, entry->d_un.d_ptr, &segment))
            return entry->d_un.d_ptr - segment.p_vaddr + segment.p_offset;
    }
    return binary->size;
}

char *loader_describe_needs(const char *path)
{
    g_auto(Binary) binary = {0};
    if (!open_binary(&binary, path))
        return NULL;
    g_autoptr(GArray) entries = read_dynamic_section(&binary);
    size_t strings = find_strings(&binary, entries);
    GString *needs = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++) {
        const ElfW(Dyn) *entry = &g_array_index(entries, ElfW(Dyn), i);
        size_t at = strings + entry->d_un.d_val;
        bool is_name =
            entry->d_tag == DT_NEEDED || entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH;
        if (is_name && at < binary.size)
            g_string_append_printf(needs, "%d %.*s\n", (int)entry->d_tag,
                                   (int)MIN(binary.size - at, 65536), binary.bytes + at);
    }
    return g_string_free(needs, !needs->len);
}

static int take_if_loader(struct dl_phdr_info *object, G_GNUC_UNUSED size_t size, void *path)
{
    if (object->dlpi_addr != getauxval(AT_BASE))
        return 0;
    *(const char **)path = object->dlpi_name;
    return 1;
}

/* A line is `libm.so.6 => /lib/libm.so.6 (0x7f00)`, or has only the path and the address. */
static void add_listed(GPtrArray *paths, char *line, const char *dir)
{
    char *address = g_strrstr(line, " (0x");
    if (!address)
        return;
    *address = '\0';
    const char *arrow = strstr(line, " => ");
    g_autofree char *path = file_path_from(dir, arrow ? arrow + strlen(" => ") : g_strchug(line));
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(paths, file_plain_path(path));
}

GStrv loader_list_libraries(const char *path, const char *const *env, const char *dir)
{
    const char *loader = "ld.so";
    dl_iterate_phdr(take_if_loader, &loader);
    g_autofree char *real = file_real_path(path);
    g_autoptr(Child) child = child_run(&(ChildRequest){
        .argv = (const char *[]){loader, "--list", real, NULL},
        .env = env,
        .dir = dir,
        .timeout = 30,
        .keeps_secrets = true,
    });
    GPtrArray *paths = words_new();
    g_auto(GStrv) lines = g_strsplit(child->out, "\n", -1);
    for (char **line = lines; *line; line++)
        add_listed(paths, *line, dir);
    return words_finish(paths);
}
