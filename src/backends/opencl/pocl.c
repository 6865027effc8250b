#include "backends/opencl/pocl.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* PoCL reads the path of its cache only once, so the path is that of a file descriptor, which can
 * be pointed at another folder. PoCL's linker inherits the descriptor. */
static int cache_fd = -1;

static struct {
    char *kernel;
    int fd;
} placeholder;

bool pocl_is_compiler(const char *version)
{
    return g_regex_match_simple("PoCL HSTR: (basic|pthread|cpu)", version, G_REGEX_RAW, 0);
}

static bool is_small(const char *block, const char *grid)
{
    enum { LARGE_GRID_SIDE = 65535 }; /* in work-items */
    g_auto(GStrv) items = g_strsplit(block, "x", -1);
    g_auto(GStrv) blocks = g_strsplit(grid ? grid : "", "x", -1);
    for (int i = 0; items[i] && blocks[i]; i++) {
        if (g_ascii_strtod(items[i], NULL) * g_ascii_strtod(blocks[i], NULL) >= LARGE_GRID_SIDE)
            return false;
    }
    return true;
}

/* If a launch needs another variant, PoCL compiles it during the first launch, which is never a
 * sample. "goffs0" means that there is no global offset. */
void pocl_specialise(const char *block, const char *grid)
{
    g_autofree char *variant =
        g_strconcat(block, "-goffs0", is_small(block, grid) ? "-smallgrid" : "", NULL);
    g_setenv("POCL_BINARY_SPECIALIZE_WG", g_strdelimit(variant, "x", '-'), false);
}

static char *descriptor_path(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

void pocl_work_in(const char *folder)
{
    int fd = folder_make(folder, NULL) ? open(folder, O_PATH | O_DIRECTORY) : -1;
    if (fd >= 0 && cache_fd >= 0) {
        dup2(fd, cache_fd);
        close(fd);
    } else if (fd >= 0) {
        g_autofree char *path = descriptor_path(cache_fd = fd);
        g_setenv("POCL_CACHE_DIR", path, true);
    }
}

/* Returns the generic variant's path, spelled as PoCL spells it. It returns NULL unless the cache
 * holds exactly one program. */
static char *generic_path(const char *kernel)
{
    g_autofree char *cache = descriptor_path(cache_fd);
    g_autofree char *pattern = g_strconcat(cache, "/*/*/program.bc", NULL);
    glob_t found = {0};
    bool is_one = glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1;
    g_autofree char *program = is_one ? g_path_get_dirname(found.gl_pathv[0]) : NULL;
    globfree(&found);
    return program ? g_strdup_printf("%s/%s/0-0-0/%s.so", program, kernel, kernel) : NULL;
}

void pocl_keep_placeholder(const char *kernel)
{
    g_autofree char *path = generic_path(kernel);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    /* Once the file is deleted, dlopen finds it only if PoCL has loaded it by this very name. */
    if (unlink(path) != 0 || !dlopen(path, RTLD_NOW | RTLD_NOLOAD)) {
        close(fd);
        return;
    }
    placeholder.kernel = g_strdup(kernel);
    placeholder.fd = fd;
}

/* The dynamic loader first learns the path as another name of the placeholder, and then an empty
 * folder replaces the link. PoCL sees that the path exists and loads it, but has no file to pack
 * into the binary. */
void pocl_skip_generic(const char *kernel)
{
    g_autofree char *path =
        g_strcmp0(kernel, placeholder.kernel) == 0 ? generic_path(kernel) : NULL;
    if (!path)
        return;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *target = descriptor_path(placeholder.fd);
    if (!folder_make(parent, NULL) || symlink(target, path) != 0)
        return;
    bool is_known = dlopen(path, RTLD_NOW) != NULL;
    if (unlink(path) != 0)
        g_error("cannot remove %s", path);
    if (is_known)
        mkdir(path, 0777);
}

/* A binary begins with a hash of the source, and with bitcode that names a temporary file. The
 * variants follow, each as a shared library. */
char *pocl_digest_code(const char *binary)
{
    static const char magic[] = "poclbin";
    size_t size = 0;
    g_autofree char *bytes = file_read(binary, G_MAXINT, &size, NULL);
    if (!bytes || size < sizeof magic || memcmp(bytes, magic, sizeof magic) != 0)
        return NULL;
    const char *code = memmem(bytes, size, ELFMAG, SELFMAG);
    return code ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, code, bytes + size - code)
                : NULL;
}
