/* How processes are observed.
 *
 * A trap (base/syscall_trap.h) belongs to the thread that installs it, and passes to that thread's
 * children. So a short-lived thread installs one and starts the child, and the rest of kbench stays
 * free. A second thread answers the trapped calls until the last descendant has ended. It sees a
 * call before the kernel does and never learns the result, so it looks at each path by itself, the
 * first time that the path is named. */
#include "base/observer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/syscall_trap.h"

/* How much of a file's earlier content the processes have destroyed. */
typedef enum { WRITE_NONE, WRITE_PART, WRITE_WHOLE } WriteExtent;

struct Observer {
    pthread_mutex_t lock;
    int references; /* its owner, and the thread that answers */
    int trap;
    bool is_closed;
    ObserverHooks hooks;
    Observation *seen, *kept;
    GHashTable *by_path; /* to an Access of `seen` */
    GHashTable *written; /* from a real path to its WriteExtent */
    GHashTable *folders; /* from a folder's path to its real path */
};

static void access_free(void *data)
{
    Access *access = data;
    g_free(access->path);
    g_free(access->real);
    g_strfreev(access->names);
    g_free(access->substitute);
    g_free(access);
}

static Observation *observation_new(void)
{
    Observation *observation = g_new0(Observation, 1);
    observation->accesses = g_ptr_array_new_with_free_func(access_free);
    return observation;
}

void observation_free(Observation *observation)
{
    if (!observation)
        return;
    g_ptr_array_unref(observation->accesses);
    g_free(observation);
}

Observer *observer_new(const ObserverHooks *hooks)
{
    Observer *observer = g_new0(Observer, 1);
    pthread_mutex_init(&observer->lock, NULL);
    observer->references = 1;
    observer->trap = -1;
    observer->seen = observation_new();
    observer->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    observer->written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    observer->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    observer_set_hooks(observer, hooks);
    return observer;
}

void observer_set_hooks(Observer *observer, const ObserverHooks *hooks)
{
    pthread_mutex_lock(&observer->lock);
    observer->hooks = hooks ? *hooks : (ObserverHooks){0};
    pthread_mutex_unlock(&observer->lock);
}

void observer_free(Observer *observer)
{
    if (!observer)
        return;
    pthread_mutex_lock(&observer->lock);
    observer->is_closed = true;
    bool is_last = --observer->references == 0;
    pthread_mutex_unlock(&observer->lock);
    if (!is_last)
        return;
    g_hash_table_unref(observer->by_path);
    g_hash_table_unref(observer->written);
    g_hash_table_unref(observer->folders);
    observation_free(observer->seen);
    observation_free(observer->kept);
    pthread_mutex_destroy(&observer->lock);
    g_free(observer);
}

/* Drops each `.` and each needless slash. A `..` stays, since it may follow a link. */
static void tidy_path(char *path)
{
    char *to = path;
    for (const char *from = path; *from; from++) {
        if (from[0] == '/' && from[1] == '.' && (from[2] == '/' || !from[2]))
            from++;
        else if (from[0] != '/' || (from[1] != '/' && from[1]))
            *to++ = *from;
    }
    if (to == path)
        *to++ = '/';
    *to = '\0';
}

static char *resolve_name(Observer *observer, const char *path);

/* Returns the real path, and describes what is there. */
static char *resolve(Observer *observer, const char *path, struct stat *info)
{
    if (lstat(path, info) != 0)
        info->st_mode = 0;
    if (!S_ISLNK(info->st_mode))
        return resolve_name(observer, path);
    char real[PATH_MAX];
    if (stat(path, info) == 0 && realpath(path, real))
        return g_strdup(real);
    info->st_mode = 0;
    return resolve_name(observer, path);
}

/* Follows the links in all but the last part of `path`, which need not exist. */
static char *resolve_name(Observer *observer, const char *path)
{
    const char *last = strrchr(path, '/');
    if (last == path)
        return g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_strndup(path, last - path);
    g_autofree char *real = g_strdup(g_hash_table_lookup(observer->folders, folder));
    if (!real) {
        struct stat info;
        real = resolve(observer, folder, &info);
        if (info.st_mode)
            g_hash_table_insert(observer->folders, g_steal_pointer(&folder), g_strdup(real));
    }
    if (g_str_equal(last, "/.."))
        return g_path_get_dirname(real);
    return g_strconcat(real[1] ? real : "", last, NULL);
}

static Access *find_access(Observer *observer, const char *path)
{
    Access *access = g_hash_table_lookup(observer->by_path, path);
    if (access)
        return access;
    access = g_new0(Access, 1);
    access->path = g_strdup(path);
    access->real = resolve(observer, path, &access->before);
    access->name = strstr(path, "/..") ? access->real : access->path;
    g_hash_table_insert(observer->by_path, access->path, access);
    g_ptr_array_add(observer->seen->accesses, access);
    return access;
}

static WriteExtent extent_of(const Observer *observer, const Access *access)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(observer->written, access->real));
}

static void note_use(Observer *observer, Access *access, unsigned use)
{
    if (extent_of(observer, access) != WRITE_WHOLE)
        access->uses |= use;
    else if (use & (USE_READ | USE_EXECUTE))
        access->is_read_back = true;
}

static void note_write(Observer *observer, Access *access, WriteExtent extent)
{
    if (!access->before.st_mode)
        extent = WRITE_WHOLE;
    if (extent > extent_of(observer, access))
        g_hash_table_insert(observer->written, g_strdup(access->real), GINT_TO_POINTER(extent));
    if (observer->hooks.on_write)
        observer->hooks.on_write(observer->hooks.context, access);
}

/* The name may be about to mean another file, so what is known of it is put aside. If it is a link,
 * then the file that it leads to is not touched. */
static void note_unlink(Observer *observer, Access *access)
{
    g_autofree char *own = resolve_name(observer, access->path);
    if (g_str_equal(own, access->real))
        note_write(observer, access, WRITE_WHOLE);
    else
        access->is_written = true;
    g_hash_table_remove(observer->by_path, access->path);
    g_hash_table_remove(observer->folders, access->path);
}

/* The kernel opens a script's interpreter by itself. */
static void note_interpreter(Observer *observer, const char *program)
{
    char line[256] = "";
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    bool is_script = read(fd, line, sizeof line - 1) > 2 && g_str_has_prefix(line, "#!");
    close(fd);
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (is_script && *interpreter == '/')
        note_use(observer, find_access(observer, interpreter), USE_EXECUTE);
}

static void note_execution(Observer *observer, Access *access)
{
    if (S_ISREG(access->before.st_mode) && !(access->uses & USE_EXECUTE))
        note_interpreter(observer, access->path);
    if (access->before.st_mode & S_ISUID && access->before.st_uid != geteuid()) {
        observer->seen->needs_privileges = true;
        observer->seen->gap = "it starts a set-user-ID program";
    }
    note_use(observer, access, USE_EXECUTE);
}

/* Returns the file to open in its place, or NULL. */
static const char *note_read(Observer *observer, Access *access, pid_t thread)
{
    note_use(observer, access, USE_READ);
    if (!observer->hooks.on_read || extent_of(observer, access) != WRITE_NONE)
        return NULL;
    g_free(access->substitute);
    access->substitute = observer->hooks.on_read(observer->hooks.context, access, thread);
    access->is_read_itself |= !access->substitute;
    return access->substitute;
}

static const char *note_path(Observer *observer, TrappedPath *trapped, pid_t thread)
{
    tidy_path(trapped->path);
    if (g_str_has_prefix(trapped->path, "/proc/") || g_str_has_prefix(trapped->path, "/sys/") ||
        g_str_has_prefix(trapped->path, "/dev/std"))
        return NULL;
    Access *access = find_access(observer, trapped->path);
    access->is_relative |= trapped->is_relative;
    switch (trapped->effect) {
    case EFFECT_LOOK:
        note_use(observer, access, USE_LOOK);
        break;
    case EFFECT_READ:
        return note_read(observer, access, thread);
    case EFFECT_EXECUTE:
        note_execution(observer, access);
        break;
    case EFFECT_LIST:
        if (!access->names)
            access->names = folder_list(access->path);
        note_use(observer, access, USE_LIST);
        break;
    case EFFECT_UPDATE:
        if (access->before.st_mode)
            note_use(observer, access, USE_READ);
        note_write(observer, access, WRITE_PART);
        break;
    case EFFECT_APPEND:
        note_write(observer, access, WRITE_PART);
        break;
    case EFFECT_REPLACE:
        note_write(observer, access, WRITE_WHOLE);
        break;
    case EFFECT_MOVE:
        note_use(observer, access, USE_READ);
        note_unlink(observer, access);
        break;
    case EFFECT_UNLINK:
        note_unlink(observer, access);
        break;
    case EFFECT_LINK:
        note_use(observer, access, USE_READ);
        break;
    case EFFECT_MAKE_FOLDER:
        if (access->before.st_mode)
            note_use(observer, access, USE_MAKE_FOLDER);
        else
            note_write(observer, access, WRITE_WHOLE);
        break;
    }
    return NULL;
}

static void answer(Observer *observer, TrappedCall *call)
{
    const char *substitute = NULL;
    pthread_mutex_lock(&observer->lock);
    if (call->gap)
        observer->seen->gap = call->gap;
    for (int i = 0; i < call->path_count && !observer->is_closed; i++)
        substitute = note_path(observer, &call->paths[i], call->thread);
    if (substitute)
        syscall_trap_redirect(observer->trap, call, substitute);
    else
        syscall_trap_continue(observer->trap, call);
    pthread_mutex_unlock(&observer->lock);
}

static void *answer_calls(void *data)
{
    Observer *observer = data;
    TrappedCall call;
    while (syscall_trap_receive(observer->trap, &call))
        answer(observer, &call);
    close(observer->trap);
    observer_free(observer);
    return NULL;
}

typedef struct {
    int (*start)(void *context);
    void *context;
    int trap, failure;
    sem_t installed, answered;
} Starter;

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *start_trapped(void *data)
{
    Starter *starter = data;
    starter->trap = syscall_trap_install();
    sem_post(&starter->installed);
    wait_for(&starter->answered);
    if (starter->trap >= 0 && !starter->failure)
        starter->failure = starter->start(starter->context);
    return NULL;
}

static int start_answering(Observer *observer, int trap)
{
    pthread_t thread;
    observer->trap = trap;
    observer->references++;
    int failure = pthread_create(&thread, NULL, answer_calls, observer);
    if (failure) {
        observer->references--;
        close(trap);
        return failure;
    }
    return pthread_detach(thread);
}

int observer_start(Observer *observer, int (*start)(void *context), void *context)
{
    g_assert(observer->trap < 0);
    Starter starter = {.start = start, .context = context};
    sem_init(&starter.installed, 0, 0);
    sem_init(&starter.answered, 0, 0);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, start_trapped, &starter);
    if (failure)
        return failure;
    wait_for(&starter.installed);
    if (starter.trap >= 0)
        starter.failure = start_answering(observer, starter.trap);
    sem_post(&starter.answered);
    pthread_join(thread, NULL);
    /* The thread that tried has given up the right to gain privileges, and this one has not. */
    return starter.trap < 0 ? start(context) : starter.failure;
}

static void add_kept(Observation *seen, const Observation *kept)
{
    for (guint i = 0; i < kept->accesses->len; i++) {
        const Access *old = kept->accesses->pdata[i];
        Access *access = g_memdup2(old, sizeof *old);
        access->path = g_strdup(old->path);
        access->real = g_strdup(old->real);
        access->name = old->name == old->real ? access->real : access->path;
        access->names = g_strdupv(old->names);
        access->substitute = g_strdup(old->substitute);
        g_ptr_array_add(seen->accesses, access);
    }
    if (kept->gap)
        seen->gap = kept->gap;
}

void observer_keep(Observer *observer)
{
    g_assert(!observer->kept);
    observer->kept = observer_take(observer);
}

Observation *observer_take(Observer *observer)
{
    pthread_mutex_lock(&observer->lock);
    Observation *seen = observer->seen;
    for (guint i = 0; i < seen->accesses->len; i++) {
        Access *access = seen->accesses->pdata[i];
        access->is_written |= extent_of(observer, access) != WRITE_NONE;
    }
    seen->is_blind = observer->trap < 0;
    if (seen->is_blind)
        seen->gap = "this system does not let kbench observe programs";
    observer->seen = observation_new();
    g_hash_table_remove_all(observer->by_path);
    g_hash_table_remove_all(observer->written);
    g_hash_table_remove_all(observer->folders);
    pthread_mutex_unlock(&observer->lock);
    if (observer->kept)
        add_kept(seen, observer->kept);
    return seen;
}
