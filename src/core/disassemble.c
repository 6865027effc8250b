/* A compiler's own text, such as PTX or Triton's IR, is kept beside the binary as BINARY.LEVEL.
 * Machine code is in ELF images. The binary may be one, and may also hold others: a program carries
 * its GPU code, and an OpenCL binary or an offload bundle wraps its code in a format of its own.
 * All of them are found by their headers, and each is given to the tool for its machine. */
#include "core/disassemble.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <string.h>

#include "backends/dynload.h"
#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/words.h"

enum { MAX_LISTING = 64 << 20, TOOL_SECONDS = 120 };

typedef struct {
    const char *bytes;
    size_t size;
    CodeLevel level;
} ElfImage;

static GArray *find_images(GMappedFile *file)
{
    GArray *images = g_array_new(false, false, sizeof(ElfImage));
    const char *at = g_mapped_file_get_contents(file);
    for (size_t left = g_mapped_file_get_length(file); left > sizeof(Elf64_Ehdr); at++, left--) {
        const char *found = memmem(at, left - sizeof(Elf64_Ehdr), ELFMAG "\2\1\1", SELFMAG + 3);
        if (!found)
            break;
        left -= found - at;
        at = found;
        Elf64_Ehdr header;
        memcpy(&header, at, sizeof header);
        size_t size = MAX(header.e_shoff + (size_t)header.e_shnum * header.e_shentsize,
                          header.e_phoff + (size_t)header.e_phnum * header.e_phentsize);
        ElfImage image = {at, size,
                          header.e_machine == EM_CUDA     ? CODE_SASS
                          : header.e_machine == EM_AMDGPU ? CODE_AMDGCN
                                                          : CODE_ASM};
        if (header.e_ehsize == sizeof header && header.e_shnum && size <= left)
            g_array_append_val(images, image);
    }
    return images;
}

static bool holds_text(GMappedFile *file, const char *text)
{
    size_t size = g_mapped_file_get_length(file);
    return size && memmem(g_mapped_file_get_contents(file), size, text, strlen(text));
}

/* NVIDIA's OpenCL gives PTX as a program's binary. */
static bool is_ptx(GMappedFile *file)
{
    return holds_text(file, "\n.target sm_") && *g_mapped_file_get_contents(file) == '/';
}

static char *kept_path(const char *binary, CodeLevel level)
{
    g_autofree char *path = g_strconcat(binary, ".", code_level_names[level], NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static GMappedFile *map_binary(const char *binary, GError **error)
{
    GMappedFile *file = g_mapped_file_new(binary, false, NULL);
    if (!file)
        fail_work(error, "its build is no longer at %s; run it again", binary);
    return file;
}

unsigned disassemble_levels(const char *binary, GError **error)
{
    g_autoptr(GMappedFile) file = map_binary(binary, error);
    if (!file)
        return 0;
    unsigned levels = is_ptx(file) || holds_text(file, ".nv_fatbin") ? 1U << CODE_PTX : 0;
    g_autoptr(GArray) images = find_images(file);
    for (guint i = 0; i < images->len; i++)
        levels |= 1U << g_array_index(images, ElfImage, i).level;
    for (CodeLevel level = 0; level < CODE_LEVEL_COUNT; level++) {
        g_autofree char *kept = kept_path(binary, level);
        levels |= kept ? 1U << level : 0;
    }
    if (!levels)
        fail_input(error, "it has no compiled code: %s holds none that kbench can read", binary);
    return levels;
}

/* Triton comes with NVIDIA's tools, and its users often have no toolkit. */
static char *find_in_triton(const char *name)
{
    const char *python = g_getenv("PYTHON");
    const char *argv[] = {python && *python ? python : "python3", "-c",
                          "import sys; del sys.path[0]; import importlib.util as u; "
                          "print(u.find_spec('triton').origin)",
                          NULL};
    g_autofree char *origin = child_ask(argv, NULL);
    g_autofree char *folder = origin ? g_path_get_dirname(origin) : NULL;
    g_autofree char *path =
        folder ? g_strconcat(folder, "/backends/nvidia/bin/", name, NULL) : NULL;
    return path ? g_find_program_in_path(path) : NULL;
}

static char *find_tool(CodeLevel level, GError **error)
{
    char *path = NULL;
    if (level == CODE_ASM) {
        if (!(path = g_find_program_in_path("objdump")))
            fail_work(error, "assembly needs objdump, which is in binutils");
    } else if (level == CODE_AMDGCN) {
        if (!(path = toolkit_find_program(TOOLKIT_ROCM, "llvm-objdump")))
            fail_work(error, "AMDGCN needs llvm-objdump, which is in ROCm and in LLVM");
    } else {
        const char *name = level == CODE_SASS ? "nvdisasm" : "cuobjdump";
        if (!(path = toolkit_find_program(TOOLKIT_CUDA, name)) && !(path = find_in_triton(name)))
            fail_work(error, "%s needs %s, which is in the CUDA toolkit and in Triton",
                      level == CODE_SASS ? "SASS" : "a program's PTX", name);
    }
    return path;
}

static bool run_tool(const char *tool, CodeLevel level, const char *path, GString *out,
                     GError **error)
{
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, tool);
    if (level == CODE_SASS || level == CODE_PTX)
        words_add(argv, level == CODE_SASS ? "--print-code" : "--dump-ptx");
    else
        words_add(argv, "--disassemble", "--demangle", "--no-show-raw-insn");
    words_add(argv, path);
    ChildRequest request = {.argv = words_lend(argv),
                            .env = (const char *[]){"LC_ALL=C", NULL},
                            .timeout = TOOL_SECONDS,
                            .whole_out = out,
                            .whole_out_limit = MAX_LISTING};
    g_autoptr(Child) child = child_run(&request);
    if (out->len > MAX_LISTING)
        return fail_work(error, "the listing is over %d MiB", MAX_LISTING >> 20);
    g_autofree char *reason = child_succeeded(child) ? NULL : child_explain(child);
    return !reason || fail_work(error, "%s: %s", tool, reason);
}

static bool run_on_images(const char *tool, CodeLevel level, GMappedFile *file, GString *out,
                          GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("kbench-code-XXXXXX", NULL);
    if (!folder)
        return fail_work(error, "cannot make a folder in %s", g_get_tmp_dir());
    g_autofree char *path = g_build_filename(folder, "image", NULL);
    g_autoptr(GArray) images = find_images(file);
    bool done = true;
    for (guint i = 0; done && i < images->len; i++) {
        const ElfImage *image = &g_array_index(images, ElfImage, i);
        if (image->level == level)
            done = file_write(path, image->bytes, image->size, error) &&
                   run_tool(tool, level, path, out, error);
    }
    file_remove_tree(folder);
    return done;
}

#define OBJDUMP_HEADINGS "^(?:.*file format .*|Disassembly of section .*)\\n+"
#define START_UP_CODE                                                                              \
    "^[0-9a-f]+ <(?:_init|_fini|_start|\\.plt|.*@plt.*|frame_dummy|__do_global_dtors_aux|"         \
    "(?:de)?register_tm_clones|call_weak_fn)>:\\n(?:.+\\n)*+\\n?"
/* An instruction's target is known by its offset, and a long name of C++ would hide it. */
#define NAME_OF_TARGET " <.*\\+0x[0-9a-f]+>$"

/* These match what a tool prints that is no part of the kernel. */
static const char *const clutter[CODE_LEVEL_COUNT] = {
    [CODE_ASM] = OBJDUMP_HEADINGS "|" START_UP_CODE "|" NAME_OF_TARGET,
    [CODE_AMDGCN] =
        OBJDUMP_HEADINGS "|^\\ts_(?:nop 0|code_end) +//.*\\n(?=\\ts_(?:nop 0|code_end) )"
                         "|(?<=\\S) *// [0-9A-F]+:(?: [0-9A-F]{8})+",
    [CODE_SASS] = "^[ \\t]+\\.(?:sec|align|type|size|other|global|weak|elftype|headerflags).*\\n"
                  "|^(?://-|\\.text\\.).*\\n|^.*\\bNOP;\\n|^\\n",
    [CODE_PTX] = "^Fatbin elf code:\\n(?:.+\\n)*+\\n?",
};

char *disassemble(const char *binary, CodeLevel level, GError **error)
{
    g_autofree char *kept = kept_path(binary, level);
    g_autoptr(GMappedFile) file = map_binary(binary, error);
    if (!file)
        return NULL;
    if (kept || (level == CODE_PTX && is_ptx(file)))
        return file_read(kept ? kept : binary, MAX_LISTING, &(size_t){0}, error);
    g_autofree char *tool = find_tool(level, error);
    g_autoptr(GString) out = g_string_new(NULL);
    if (!tool || !(level == CODE_PTX ? run_tool(tool, level, binary, out, error)
                                     : run_on_images(tool, level, file, out, error)))
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new(clutter[level], G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    char *text = g_regex_replace_literal(regex, out->str, (gssize)out->len, 0, "", 0, NULL);
    if (!text)
        fail_work(error, "cannot read the output of %s", tool);
    return text ? g_strchug(text) : NULL;
}
