/* The trap is a seccomp filter with user notification, which needs Linux 5.9 and no privilege.
 *
 * Unlike a preloaded library, it sees static programs and needs no file beside ours. Unlike ptrace,
 * it leaves debuggers and LeakSanitizer working in the children, and costs a few microseconds a
 * call. It is no sandbox: it only watches programs that have no reason to hide. */
#include "base/syscall_trap.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

#if defined(__x86_64__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#else
#define NATIVE_ARCH 0
#endif

/* These are newer than the oldest headers that we build with. */
#define FLAG_WAIT_KILLABLE (1UL << 5)
#define IOCTL_SET_FLAGS SECCOMP_IOW(4, uint64_t)
#define FLAG_SYNC_WAKE_UP 1UL

static const char unreadable[] = "the system hides one of its processes from kbench";
static const char contained[] = "it runs in a container";

enum { NONE = -1, PAGE = 4096 };

/* The arguments that hold a folder's descriptor and a path within it. Either may be NONE. */
typedef struct {
    int folder, path;
    Effect effect;
} Operand;

typedef struct {
    long number;
    int count;
    Operand operands[2];
    int open_flags;  /* the argument that decides the effect; 0 for none */
    int empty_flags; /* the argument in which AT_EMPTY_PATH makes the call an fstat; 0 for none */
    const char *gap;
} Syscall;

static const Syscall syscalls[] = {
    {SYS_openat, .count = 1, {{0, 1, EFFECT_READ}}, .open_flags = 2},
    {SYS_openat2, .count = 1, {{0, 1, EFFECT_READ}}, .open_flags = 2},
    {SYS_newfstatat, .count = 1, {{0, 1, EFFECT_LOOK}}, .empty_flags = 3},
    {SYS_statx, .count = 1, {{0, 1, EFFECT_LOOK}}, .empty_flags = 2},
    {SYS_faccessat, .count = 1, {{0, 1, EFFECT_LOOK}}},
    {SYS_faccessat2, .count = 1, {{0, 1, EFFECT_LOOK}}},
    {SYS_readlinkat, .count = 1, {{0, 1, EFFECT_LOOK}}},
    {SYS_chdir, .count = 1, {{NONE, 0, EFFECT_LOOK}}},
    {SYS_execve, .count = 1, {{NONE, 0, EFFECT_EXECUTE}}},
    {SYS_execveat, .count = 1, {{0, 1, EFFECT_EXECUTE}}},
    {SYS_getdents64, .count = 1, {{0, NONE, EFFECT_LIST}}},
    {SYS_truncate, .count = 1, {{NONE, 0, EFFECT_APPEND}}},
    {SYS_unlinkat, .count = 1, {{0, 1, EFFECT_UNLINK}}},
    {SYS_mkdirat, .count = 1, {{0, 1, EFFECT_MAKE_FOLDER}}},
    {SYS_symlinkat, .count = 1, {{1, 2, EFFECT_UNLINK}}},
    {SYS_linkat, .count = 2, {{0, 1, EFFECT_LINK}, {2, 3, EFFECT_UNLINK}}},
    {SYS_renameat, .count = 2, {{0, 1, EFFECT_MOVE}, {2, 3, EFFECT_UNLINK}}},
    {SYS_renameat2, .count = 2, {{0, 1, EFFECT_MOVE}, {2, 3, EFFECT_UNLINK}}},
#ifdef SYS_open
    {SYS_open, .count = 1, {{NONE, 0, EFFECT_READ}}, .open_flags = 1},
    {SYS_creat, .count = 1, {{NONE, 0, EFFECT_REPLACE}}},
    {SYS_stat, .count = 1, {{NONE, 0, EFFECT_LOOK}}},
    {SYS_lstat, .count = 1, {{NONE, 0, EFFECT_LOOK}}},
    {SYS_access, .count = 1, {{NONE, 0, EFFECT_LOOK}}},
    {SYS_readlink, .count = 1, {{NONE, 0, EFFECT_LOOK}}},
    {SYS_getdents, .count = 1, {{0, NONE, EFFECT_LIST}}},
    {SYS_unlink, .count = 1, {{NONE, 0, EFFECT_UNLINK}}},
    {SYS_rmdir, .count = 1, {{NONE, 0, EFFECT_UNLINK}}},
    {SYS_mkdir, .count = 1, {{NONE, 0, EFFECT_MAKE_FOLDER}}},
    {SYS_symlink, .count = 1, {{NONE, 1, EFFECT_UNLINK}}},
    {SYS_link, .count = 2, {{NONE, 0, EFFECT_LINK}, {NONE, 1, EFFECT_UNLINK}}},
    {SYS_rename, .count = 2, {{NONE, 0, EFFECT_MOVE}, {NONE, 1, EFFECT_UNLINK}}},
#endif
    {SYS_connect, .count = 0},
    {SYS_io_uring_setup, .gap = "it uses io_uring"},
    {SYS_chroot, .gap = contained},
    {SYS_pivot_root, .gap = contained},
    {SYS_mount, .gap = contained},
    {SYS_setns, .gap = contained},
};

typedef struct {
    struct sock_filter code[4 * G_N_ELEMENTS(syscalls) + 16];
    unsigned short length;
} Filter;

static void emit(Filter *filter, int code, uint32_t value, int if_true, int if_false)
{
    g_assert(filter->length < G_N_ELEMENTS(filter->code));
    filter->code[filter->length++] = (struct sock_filter){code, if_true, if_false, value};
}

static void emit_load(Filter *filter, size_t offset)
{
    emit(filter, BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
}

static void emit_return(Filter *filter, uint32_t action)
{
    emit(filter, BPF_RET | BPF_K, action, 0, 0);
}

/* Returns `if_true` or `if_false` for the call `number`, by a test of one of its arguments. */
static void emit_test(Filter *filter, long number, int argument, int test, uint32_t value,
                      uint32_t if_true, uint32_t if_false)
{
    emit(filter, BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4);
    emit_load(filter, offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
    emit(filter, BPF_JMP | test | BPF_K, value, 0, 1);
    emit_return(filter, if_true);
    emit_return(filter, if_false);
}

static void write_filter(Filter *filter)
{
    emit_load(filter, offsetof(struct seccomp_data, arch));
    emit(filter, BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCH, 1, 0);
    emit_return(filter, SECCOMP_RET_USER_NOTIF);
    emit_load(filter, offsetof(struct seccomp_data, nr));
    for (const Syscall *call = syscalls; call < syscalls + G_N_ELEMENTS(syscalls); call++) {
        if (call->empty_flags) {
            emit_test(filter, call->number, call->empty_flags, BPF_JSET, AT_EMPTY_PATH,
                      SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF);
        } else {
            emit(filter, BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 1);
            emit_return(filter, SECCOMP_RET_USER_NOTIF);
        }
    }
    emit_test(filter, SYS_rt_sigaction, 0, BPF_JEQ, SIGCHLD, SECCOMP_RET_USER_NOTIF,
              SECCOMP_RET_ALLOW);
    emit_return(filter, SECCOMP_RET_ALLOW);
}

static int install_filter(Filter *filter, unsigned long flags)
{
    struct sock_fprog program = {filter->length, filter->code};
    flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

/* A container's /proc may be missing, or may number the processes as its host does. */
static bool has_own_proc(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    return self && strtol(self, NULL, 10) == getpid();
}

int syscall_trap_install(void)
{
    struct utsname system;
    if (!NATIVE_ARCH || uname(&system) != 0 || strverscmp(system.release, "5.9") < 0 ||
        !has_own_proc() || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return -1;
    Filter filter = {0};
    write_filter(&filter);
    int trap = install_filter(&filter, FLAG_WAIT_KILLABLE);
    if (trap < 0 && errno == EINVAL)
        trap = install_filter(&filter, 0);
    /* Since Linux 6.6, the process and its observer can take turns on one core, which is faster. */
    if (trap >= 0)
        ioctl(trap, IOCTL_SET_FLAGS, FLAG_SYNC_WAKE_UP);
    return trap;
}

static struct iovec remote_span(uint64_t address, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)address, size}; /* NOLINT(performance-no-int-to-ptr) */
}

static bool read_memory(pid_t thread, uint64_t address, void *to, size_t size)
{
    struct iovec local = {to, size}, remote = remote_span(address, size);
    return process_vm_readv(thread, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* A read never crosses a page, since the next one may not be mapped. */
static bool read_path(pid_t thread, uint64_t address, char path[PATH_MAX])
{
    for (size_t done = 0, size; done < PATH_MAX; done += size) {
        size = MIN(MIN(PAGE - (address + done) % PAGE, 256), PATH_MAX - done);
        if (!read_memory(thread, address + done, path + done, size))
            return false;
        if (memchr(path + done, '\0', size))
            return true;
    }
    errno = ENAMETOOLONG;
    return false;
}

/* Reads one of a process's links in /proc, such as "cwd". Returns false unless it is a path. */
static bool read_process_link(pid_t thread, const char *name, char target[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/%s", (int)thread, name);
    ssize_t length = readlink(link, target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
    return *target == '/';
}

/* If `path` begins at a link of the process itself, this names that link and returns the rest. */
static const char *split_own_link(const char *path, char *name, size_t size)
{
    const char *start = NULL;
    if (g_str_has_prefix(path, "/proc/self/fd/") || g_str_has_prefix(path, "/proc/self/cwd"))
        start = path + strlen("/proc/self/");
    else if (g_str_has_prefix(path, "/dev/fd/"))
        start = path + strlen("/dev/");
    if (!start)
        return NULL;
    const char *end = strchrnul(start + 3, '/');
    snprintf(name, size, "%.*s", (int)(end - start), start);
    return end;
}

/* Returns false if the operand is no file, or the call will fail whatever the files are. */
static bool read_operand(const struct seccomp_notif *request, const Operand *operand,
                         TrappedPath *out)
{
    pid_t thread = (pid_t)request->pid;
    char given[PATH_MAX], link[32] = "cwd";
    *given = '\0';
    if (operand->path != NONE && !read_path(thread, request->data.args[operand->path], given))
        return false;
    errno = 0;
    int folder = operand->folder == NONE ? AT_FDCWD : (int)request->data.args[operand->folder];
    out->effect = operand->effect;
    out->is_relative = *given != '/' && folder == AT_FDCWD;
    const char *rest = given;
    if (*given == '/' && !(rest = split_own_link(given, link, sizeof link))) {
        g_strlcpy(out->path, given, sizeof out->path);
        return true;
    }
    if (*given != '/' && folder != AT_FDCWD)
        snprintf(link, sizeof link, "fd/%d", folder);
    if ((out->is_relative && !*given) || !read_process_link(thread, link, out->path))
        return false;
    g_strlcat(out->path, "/", sizeof out->path);
    g_strlcat(out->path, rest, sizeof out->path);
    return true;
}

static Effect effect_of_open(uint64_t flags)
{
    if (flags & (O_DIRECTORY | O_PATH))
        return EFFECT_LOOK;
    if (flags & O_TRUNC)
        return EFFECT_REPLACE;
    if ((flags & O_ACCMODE) == O_RDWR)
        return EFFECT_UPDATE;
    return flags & (O_WRONLY | O_CREAT) ? EFFECT_APPEND : EFFECT_READ;
}

/* A server reads files on its client's behalf, as those of sccache, Bazel and Docker do. The
 * services that the C library asks for users' names do not. */
static bool connects_to_server(const struct seccomp_notif *request)
{
    static const char *const harmless[] = {"/nscd/", "/sss/", "/run/systemd/", "/dev/log"};
    struct sockaddr_un address = {0};
    size_t size = MIN(request->data.args[2], sizeof address - 1);
    if (!read_memory((pid_t)request->pid, request->data.args[1], &address, size))
        return true;
    if (address.sun_family != AF_UNIX)
        return address.sun_family == AF_INET || address.sun_family == AF_INET6;
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
        if (strstr(address.sun_path, harmless[i]))
            return false;
    }
    return true;
}

/* A signal can interrupt a trapped call, though it could never interrupt the call itself. dash
 * handles SIGCHLD without SA_RESTART, so its `test -f` would be false whenever a background job
 * ended at that moment. So every handler of SIGCHLD gets that flag. */
static void restart_after_sigchld(const struct seccomp_notif *request)
{
    struct {
        uint64_t handler, flags;
    } action;
    pid_t thread = (pid_t)request->pid;
    uint64_t address = request->data.args[1];
    if (!address || !read_memory(thread, address, &action, sizeof action) ||
        action.handler <= (uintptr_t)SIG_IGN)
        return;
    action.flags |= SA_RESTART;
    struct iovec local = {&action, sizeof action}, remote = remote_span(address, sizeof action);
    process_vm_writev(thread, &local, 1, &remote, 1, 0);
}

static void decode(const struct seccomp_notif *request, const Syscall *known, TrappedCall *call)
{
    call->gap = known->gap;
    if (known->number == SYS_connect && connects_to_server(request))
        call->gap = "it talks to a server";
    for (int i = 0; i < known->count; i++) {
        if (read_operand(request, &known->operands[i], &call->paths[call->path_count]))
            call->path_count++;
        else if (errno == EPERM || errno == EACCES || errno == ENOSYS)
            call->gap = unreadable;
    }
    if (!known->open_flags || !call->path_count)
        return;
    uint64_t flags = request->data.args[known->open_flags];
    if (known->number == SYS_openat2 && !read_memory(call->thread, flags, &flags, sizeof flags))
        call->gap = unreadable;
    call->paths[0].effect = effect_of_open(flags);
    call->closes_on_exec = flags & O_CLOEXEC;
}

bool syscall_trap_receive(int trap, TrappedCall *call)
{
    struct seccomp_notif request;
    do {
        struct pollfd watched = {trap, POLLIN, 0};
        while (poll(&watched, 1, -1) < 0)
            continue;
        if (watched.revents & (POLLHUP | POLLNVAL))
            return false;
        memset(&request, 0, sizeof request);
        /* This fails if the process was interrupted or killed meanwhile. */
    } while (ioctl(trap, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0);

    call->id = request.id;
    call->thread = (pid_t)request.pid;
    call->path_count = 0;
    call->gap = NULL;
    if (request.data.arch != NATIVE_ARCH) {
        call->gap = "it starts a program of another architecture";
        return true;
    }
    if (request.data.nr == SYS_rt_sigaction)
        restart_after_sigchld(&request);
    for (size_t i = 0; i < G_N_ELEMENTS(syscalls); i++) {
        if (syscalls[i].number == request.data.nr)
            decode(&request, &syscalls[i], call);
    }
    return true;
}

void syscall_trap_continue(int trap, const TrappedCall *call)
{
    struct seccomp_notif_resp answer = {.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(trap, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void syscall_trap_redirect(int trap, const TrappedCall *call, const char *path)
{
    struct seccomp_notif_resp answer = {.id = call->id, .val = -1};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        struct seccomp_notif_addfd gift = {
            .id = call->id, .srcfd = fd, .newfd_flags = call->closes_on_exec ? O_CLOEXEC : 0};
        answer.val = ioctl(trap, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
        close(fd);
    }
    if (answer.val < 0)
        answer = (struct seccomp_notif_resp){.id = call->id, .error = -ENOENT};
    ioctl(trap, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
