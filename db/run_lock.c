#include "db/run_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"

static char *lock_path(Sql *sql)
{
    return g_strconcat(sql->file, "-lock", NULL);
}

static struct flock byte_of(int64_t run)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = run, .l_len = 1};
}

/* Returns 0 or an errno, which is EAGAIN if another process holds the lock. */
static int try_lock(int fd, int64_t run)
{
    struct flock byte = byte_of(run);
    if (fcntl(fd, F_OFD_SETLK, &byte) == 0)
        return 0;
    return errno == EACCES ? EAGAIN : errno;
}

int run_lock_take(Sql *sql, int64_t run, int wait_ms)
{
    if (sql->error)
        return -1;
    g_autofree char *path = lock_path(sql);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    int cause = fd < 0 ? errno : try_lock(fd, run);
    for (int waited = 0; fd >= 0 && cause == EAGAIN && waited < wait_ms; waited++) {
        g_usleep(1000);
        cause = try_lock(fd, run);
    }
    if (!cause)
        return fd;
    if (cause == EAGAIN)
        fail_input(sql_error(sql), "run %" PRId64 " is still running", run);
    else
        fail_work(sql_error(sql), "%s: cannot lock: %s", path, g_strerror(cause));
    if (fd >= 0)
        close(fd);
    return -1;
}

bool run_lock_is_held(Sql *sql, int64_t run)
{
    g_autofree char *path = lock_path(sql);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno != ENOENT;
    struct flock byte = byte_of(run);
    bool held = fcntl(fd, F_OFD_GETLK, &byte) != 0 || byte.l_type != F_UNLCK;
    close(fd);
    return held;
}

void run_lock_forget_all(Sql *sql)
{
    g_autofree char *path = lock_path(sql);
    unlink(path);
}
