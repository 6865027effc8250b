#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/protect.h"
#include "base/text.h"
#include "base/units.h"

static bool read_all(int fd, const char *path, size_t limit, GString *bytes, GError **error)
{
    char buffer[65536];
    for (;;) {
        ssize_t got = read(fd, buffer, sizeof buffer);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return fail_input(error, "%s: cannot read: %s", path, g_strerror(errno));
        g_string_append_len(bytes, buffer, MAX(got, 0));
        if (bytes->len > limit) {
            g_autofree char *size = units_format_bytes((double)limit);
            return fail_input(error, "%s: larger than the limit of %s", path, size);
        }
    }
}

char *file_read(const char *path, size_t limit, size_t *size, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_input(error, "%s: cannot read: %s", path, g_strerror(errno));
        return NULL;
    }
    GString *bytes = g_string_new(NULL);
    bool ok = read_all(fd, path, limit, bytes, error);
    close(fd);
    if (size)
        *size = bytes->len;
    return g_string_free(bytes, !ok);
}

char *file_read_descriptor(int fd)
{
    GString *bytes = g_string_new(NULL);
    read_all(fd, "", G_MAXINT, bytes, NULL);
    return g_string_free(bytes, false);
}

char *file_read_text(const char *path, size_t limit, GError **error)
{
    size_t size;
    protect_input(path);
    g_autofree char *bytes = file_read(path, limit, &size, error);
    char *text = bytes ? text_decode(bytes, size, error) : NULL;
    if (bytes && !text)
        fail_within(error, "%s", path);
    return text;
}

static bool fail_to_write(const char *path, GError **error)
{
    return fail_work(error, "%s: cannot write: %s", path ? path : "standard output",
                     g_strerror(errno));
}

static FILE *open_beside(Output *output, const struct stat *old)
{
    output->temporary = g_strconcat(output->path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0) {
        g_clear_pointer(&output->temporary, g_free);
        return NULL;
    }
    /* Only root can keep the owner, but a member of the group can keep that. */
    if (old && fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, -1, old->st_gid) != 0)
        errno = 0;
    if (old)
        fchmod(fd, old->st_mode & 0777);
    return fdopen(fd, "w");
}

static bool is_standard_output(const char *path)
{
    return !path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

static Output *open_output(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);
    if (is_standard_output(path)) {
        output->stream = stdout;
        return g_steal_pointer(&output);
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    /* Through a link, it is the target that is replaced. */
    char *target = exists && S_ISREG(old.st_mode) ? realpath(path, NULL) : NULL;
    output->path = g_strdup(target ? target : path);
    free(target);
    output->stream = exists && !S_ISREG(old.st_mode) ? fopen(path, "we")
                                                     : open_beside(output, exists ? &old : NULL);
    if (!output->stream) {
        fail_to_write(path, error);
        return NULL;
    }
    return g_steal_pointer(&output);
}

Output *output_new(const char *path, GError **error)
{
    return is_standard_output(path) || protect_check(path, error) ? open_output(path, error) : NULL;
}

static bool commit(Output *output, GError **error)
{
    if (cancel_asked())
        return fail_work(error, "%s was not written: cancelled", output->path);
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return errno == EPIPE || fail_to_write(output->path, error);
    if (!output->temporary)
        return true;
    if (fclose(g_steal_pointer(&output->stream)) != 0 ||
        rename(output->temporary, output->path) != 0)
        return fail_to_write(output->path, error);
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

/* The command may have read the file since it began to write. */
bool output_commit(Output *output, GError **error)
{
    return (!output->temporary || protect_check(output->path, error)) && commit(output, error);
}

void output_free(Output *output)
{
    if (!output)
        return;
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
    g_free(output);
}

bool file_write(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autoptr(Output) output = open_output(path, error);
    if (!output)
        return false;
    if (fwrite(bytes, 1, size, output->stream) != size)
        return fail_to_write(path, error);
    return commit(output, error);
}

static bool copy_stream(FILE *from, FILE *to)
{
    char buffer[65536];
    size_t got;
    while ((got = fread(buffer, 1, sizeof buffer, from)) > 0) {
        if (fwrite(buffer, 1, got, to) != got)
            return false;
    }
    struct stat info;
    if (ferror(from) || fflush(to) != 0 || fstat(fileno(from), &info) != 0)
        return false;
    struct timespec times[] = {info.st_atim, info.st_mtim};
    return fchmod(fileno(to), (info.st_mode & 0777) | S_IWUSR) == 0 &&
           futimens(fileno(to), times) == 0;
}

bool file_copy(const char *from, const char *to, GError **error)
{
    g_autoptr(Output) output = open_output(to, error);
    if (!output)
        return false;
    FILE *source = fopen(from, "re");
    bool ok = source && copy_stream(source, output->stream);
    if (!ok)
        fail_work(error, "cannot copy %s to %s: %s", from, to, g_strerror(errno));
    if (source)
        fclose(source);
    return ok && commit(output, error);
}

bool folder_make(const char *path, GError **error)
{
    if (mkdir(path, 0777) == 0 || g_mkdir_with_parents(path, 0777) == 0)
        return true;
    return fail_work(error, "%s: cannot make this folder: %s", path, g_strerror(errno));
}

bool folder_check_space(const char *path, const char *log, GError **error)
{
    static const char *const signs[] = {"no space left on device", "disk quota exceeded", NULL};
    for (const char *const *sign = signs; *sign; sign++) {
        if (strcasestr(log, *sign))
            return fail_work(error, "%s: cannot write here or in $TMPDIR: %s", path, *sign);
    }
    struct statvfs disk;
    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0)
        return true;
    fsblkcnt_t blocks = geteuid() == 0 ? disk.f_bfree : disk.f_bavail;
    if (blocks * disk.f_frsize < 65536 || (disk.f_files && disk.f_ffree == 0))
        return fail_work(error, "%s: cannot write: %s", path, g_strerror(ENOSPC));
    return true;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *info,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    remove(path);
    return 0;
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv folder_list(const char *path)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

char *file_path_from(const char *folder, const char *path)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *here = folder ? NULL : g_get_current_dir();
    return g_build_filename(folder ? folder : here, path, NULL);
}

char *file_real_path(const char *path)
{
    char real[PATH_MAX];
    return g_strdup(realpath(path, real) ? real : path);
}

bool file_is_within(const char *path, const char *folder)
{
    size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

char *file_plain_path(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *plain =
        strstr(folder, "/..") ? file_real_path(folder) : g_canonicalize_filename(folder, NULL);
    return g_build_filename(plain, name, NULL);
}

char *file_safe_name(const char *text)
{
    enum { LONGEST = 200, HASH_LENGTH = 17 };
    g_autofree char *name = g_strdup(text);
    for (char *at = name; *at; at++) {
        if (!g_ascii_isalnum(*at) && !strchr(at == name ? "_" : "_-+=,.", *at))
            *at = '_';
    }
    if (*name && strlen(name) <= LONGEST && g_str_equal(name, text))
        return g_steal_pointer(&name);
    return g_strdup_printf("%.*s-%016" PRIx64, LONGEST - HASH_LENGTH, name, hash_text(text));
}
