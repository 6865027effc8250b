#include "worker/answers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "worker/buffers.h"

/* The file takes no more than this share of the room that is left on its disk. */
static const double SHARE_OF_DISK = 0.25;
enum { APPEND_LOCK = 0 };

/* This comes before a record's bytes, but is written after them. */
typedef struct {
    uint64_t key;
    int64_t size;
    int64_t offset; /* of the bytes; it is 0 until they are all there */
} Header;

static int fd = -1;
static GHashTable *headers; /* a set of Header, found by key */
static off_t known_end;

void answers_open(const char *path)
{
    if (headers || !path)
        return;
    headers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    fd = open(path, O_RDWR | O_CLOEXEC);
}

/* A lock covers one byte, which need not be in the file. */
static void set_lock(short type, off_t place)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
    while (fd >= 0 && fcntl(fd, F_SETLKW, &lock) != 0 && errno == EINTR)
        continue;
}

void answers_lock(uint64_t key)
{
    set_lock(F_WRLCK, (off_t)(key >> 2) + 1);
}

void answers_unlock(uint64_t key)
{
    set_lock(F_UNLCK, (off_t)(key >> 2) + 1);
}

static bool transfer(bool writes, void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        char *at = (char *)bytes + done;
        ssize_t count = writes ? pwrite(fd, at, size - done, offset + (off_t)done)
                               : pread(fd, at, size - done, offset + (off_t)done);
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}

/* The caller holds APPEND_LOCK. */
static void read_new_headers(void)
{
    Header header;
    while (transfer(false, &header, sizeof header, known_end) && header.offset) {
        g_hash_table_add(headers, g_memdup2(&header, sizeof header));
        known_end = header.offset + header.size;
    }
}

GBytes *answers_get(uint64_t key)
{
    if (fd < 0)
        return NULL;
    set_lock(F_RDLCK, APPEND_LOCK);
    read_new_headers();
    set_lock(F_UNLCK, APPEND_LOCK);
    const Header *header = g_hash_table_lookup(headers, &key);
    g_autofree void *bytes = header ? host_allocate(header->size, NULL) : NULL;
    if (!bytes || !transfer(false, bytes, header->size, header->offset))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), header->size);
}

static bool has_room(size_t size)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) == 0 && (double)known_end + (double)size <
                                           SHARE_OF_DISK * (double)(disk.f_bavail * disk.f_frsize);
}

void answers_put(uint64_t key, GBytes *bytes)
{
    if (fd < 0)
        return;
    size_t size;
    void *data = (void *)g_bytes_get_data(bytes, &size);
    set_lock(F_WRLCK, APPEND_LOCK);
    read_new_headers();
    Header header = {key, (int64_t)size, known_end + (off_t)sizeof header};
    /* A worker may have died in the middle of a record. */
    if (has_room(size) && ftruncate(fd, known_end) == 0 &&
        transfer(true, data, size, header.offset))
        transfer(true, &header, sizeof header, known_end);
    set_lock(F_UNLCK, APPEND_LOCK);
}
