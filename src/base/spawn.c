#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/observer.h"

static bool sets_same_variable(const char *const *env, const char *entry)
{
    size_t length = strcspn(entry, "=");
    for (; *env; env++) {
        if (strncmp(*env, entry, length) == 0 && ((*env)[length] == '=' || !(*env)[length]))
            return true;
    }
    return false;
}

/* The result borrows its strings. If a variable is set twice, the later setting wins. */
static GPtrArray *merge_environment(const char *const *env)
{
    GPtrArray *merged = g_ptr_array_sized_new(128);
    for (char **entry = environ; *entry; entry++) {
        if (!env || !sets_same_variable(env, *entry))
            g_ptr_array_add(merged, *entry);
    }
    for (; env && *env; env++) {
        if (strchr(*env, '=') && !sets_same_variable(env + 1, *env))
            g_ptr_array_add(merged, (char *)*env);
    }
    g_ptr_array_add(merged, NULL);
    return merged;
}

/* Returns 0, or the errno of the failure. */
static int plan_descriptors(posix_spawn_file_actions_t *actions, const int *fds)
{
    /* One of our descriptors may have the number that another is to get, so the low ones are first
     * copied out of the way. */
    int highest = SPAWN_FDS, from[SPAWN_FDS], failure = 0;
    for (int i = 0; i < SPAWN_FDS; i++)
        highest = MAX(highest, fds[i]);
    for (int i = 0; i < SPAWN_FDS && !failure; i++) {
        from[i] = fds[i] && fds[i] < SPAWN_FDS ? highest + 1 + i : fds[i];
        if (from[i] != fds[i])
            failure = posix_spawn_file_actions_adddup2(actions, fds[i], from[i]);
    }
    for (int i = 0; i < SPAWN_FDS && !failure; i++) {
        if (from[i])
            failure = posix_spawn_file_actions_adddup2(actions, from[i], i);
        else if (i <= STDERR_FILENO)
            failure = posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
        if (!failure && from[i] != fds[i])
            failure = posix_spawn_file_actions_addclose(actions, from[i]);
    }
    /* These calls give EBADF for a number that is past the limit of descriptors. */
    return failure == EBADF ? EMFILE : failure;
}

static void plan_attributes(posix_spawnattr_t *attributes, bool new_session)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                 (new_session ? POSIX_SPAWN_SETSID : POSIX_SPAWN_SETPGROUP));
}

/* posix_spawnp would search our PATH, not one that is set for the child. */
char *spawn_find_program(const Spawn *spawn)
{
    const char *name = spawn->program ? spawn->program : spawn->argv[0];
    const char *path = spawn->env ? g_environ_getenv((char **)spawn->env, "PATH") : NULL;
    g_auto(GStrv) folders = path && !strchr(name, '/') ? g_strsplit(path, ":", -1) : NULL;
    for (char **folder = folders; folder && *folder; folder++) {
        const char *base = **folder == '/' ? "/" : spawn->dir ? spawn->dir : ".";
        g_autofree char *program = g_build_filename(base, *folder, name, NULL);
        if (access(program, X_OK) == 0 && !g_file_test(program, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&program);
    }
    return g_strdup(name);
}

/* Our parent may have left SIGCHLD ignored, which would lose the exit status of every child. */
static void reset_sigchld(void)
{
    signal(SIGCHLD, SIG_DFL);
}

typedef struct {
    const Spawn *spawn;
    const posix_spawn_file_actions_t *actions;
    pid_t *pid;
} Execution;

/* Returns 0, or the errno of the failure. */
static int execute(void *context)
{
    const Execution *execution = context;
    const Spawn *spawn = execution->spawn;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    plan_attributes(&attributes, spawn->new_session);
    g_autoptr(GPtrArray) env = merge_environment(spawn->env);
    g_autofree char *program = spawn_find_program(spawn);
    int failure = ETXTBSY;
    /* A program that we have just written may still be open in a child of another thread. */
    for (int tries = 0; failure == ETXTBSY && tries < 50; tries++) {
        if (tries)
            g_usleep(2000);
        failure = posix_spawnp(execution->pid, program, execution->actions, &attributes,
                               (char **)spawn->argv, (char **)env->pdata);
    }
    posix_spawnattr_destroy(&attributes);
    return failure;
}

pid_t spawn_start(const Spawn *spawn, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reset_sigchld);
    pid_t pid = -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = plan_descriptors(&actions, spawn->fds);
    if (!failure && spawn->dir)
        failure = posix_spawn_file_actions_addchdir_np(&actions, spawn->dir);
    Execution execution = {spawn, &actions, &pid};
    if (!failure && spawn->observer)
        failure = observer_start(spawn->observer, execute, &execution);
    else if (!failure)
        failure = execute(&execution);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure)
        return pid;
    fail_work(error, "cannot start %s: %s", spawn->argv[0], g_strerror(failure));
    errno = failure;
    return -1;
}

int spawn_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}
