#include "base/cancel.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct Cancel {
    atomic_bool fired;
    int fd;
};

Cancel *cancel_new(void)
{
    Cancel *cancel = g_new0(Cancel, 1);
    cancel->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return cancel;
}

void cancel_free(Cancel *cancel)
{
    if (cancel)
        close(cancel->fd);
    g_free(cancel);
}

void cancel_fire(Cancel *cancel)
{
    cancel->fired = true;
    eventfd_write(cancel->fd, 1);
}

bool cancel_fired(const Cancel *cancel)
{
    return cancel && cancel->fired;
}

int cancel_fd(const Cancel *cancel)
{
    return cancel ? cancel->fd : -1;
}

bool cancel_sleep(const Cancel *cancel, double seconds)
{
    struct pollfd wait = {cancel_fd(cancel), POLLIN, 0};
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    ppoll(&wait, 1, &time, NULL);
    return !cancel_fired(cancel);
}

static _Thread_local const Cancel *heeded;

void cancel_heed(const Cancel *cancel)
{
    heeded = cancel;
}

bool cancel_asked(void)
{
    return cancel_fired(heeded);
}
