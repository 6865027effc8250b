#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

/* Whoever waits for the lock holds the gate, so one who has just let go cannot cut in again. */
enum { BYTE_GATE, BYTE_LOCK };

struct Lock {
    int fd;
    atomic_bool waiting;
};

Lock *lock_new(const char *path, GError **error)
{
    /* In a sticky folder, O_CREAT is refused on the file of another user. */
    int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW, fd = open(path, flags | O_CREAT | O_EXCL, 0666);
    if (fd >= 0)
        fchmod(fd, 0666);
    else if (errno == EEXIST)
        fd = open(path, flags);
    if (fd < 0) {
        fail_work(error, "%s: cannot open this lock: %s", path, g_strerror(errno));
        return NULL;
    }
    Lock *lock = g_new0(Lock, 1);
    lock->fd = fd;
    return lock;
}

void lock_free(Lock *lock)
{
    if (!lock)
        return;
    /* A child that another thread is starting shares the descriptor until its exec. */
    lock_release(lock);
    close(lock->fd);
    g_free(lock);
}

static bool set_byte(const Lock *lock, int byte, short type)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(lock->fd, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool wait_for_byte(Lock *lock, int byte, short type, const Cancel *cancel)
{
    for (int tries = 0; !set_byte(lock, byte, type); tries++) {
        if (tries == 200)
            lock->waiting = true;
        if (!cancel_sleep(cancel, tries < 200 ? 0.001 : 0.02))
            return false;
    }
    return true;
}

static short lock_type(LockMode mode)
{
    return mode == LOCK_SHARED ? F_RDLCK : F_WRLCK;
}

bool lock_take(Lock *lock, LockMode mode, const Cancel *cancel)
{
    bool taken = wait_for_byte(lock, BYTE_GATE, F_WRLCK, cancel) &&
                 wait_for_byte(lock, BYTE_LOCK, lock_type(mode), cancel);
    set_byte(lock, BYTE_GATE, F_UNLCK);
    lock->waiting = false;
    return taken;
}

bool lock_try(Lock *lock, LockMode mode)
{
    return set_byte(lock, BYTE_LOCK, lock_type(mode));
}

void lock_release(Lock *lock)
{
    set_byte(lock, BYTE_LOCK, F_UNLCK);
}

bool lock_is_waiting(const Lock *lock)
{
    return lock->waiting;
}
