#include "base/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/spawn.h"

enum { GROUP_SLOTS = 4096, TABLE_FD = 3 };
#define TABLE_BYTES (GROUP_SLOTS * sizeof(atomic_int))

static struct {
    atomic_int *groups; /* shared memory, so that a new child need not wake the reaper */
    char family[64];    /* begins each of our marks */
    atomic_ulong children;
    int lifeline; /* the pipe whose closing tells the reaper that we are gone */
    pid_t pid;
} reaper;

static atomic_int *map_table(int fd)
{
    void *table = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return table == MAP_FAILED ? NULL : table;
}

bool reaper_start(GError **error)
{
    int ends[2], table = memfd_create("kbench-groups", MFD_CLOEXEC);
    if (table < 0 || ftruncate(table, TABLE_BYTES) != 0 || !(reaper.groups = map_table(table)) ||
        pipe2(ends, O_CLOEXEC) != 0)
        return fail_work(error, "cannot start the reaper: %s", g_strerror(errno));
    g_autofree char *uuid = g_uuid_string_random();
    g_snprintf(reaper.family, sizeof reaper.family, "KBENCH_CHILD=%s:", uuid);
    const char *argv[] = {"kbench", REAPER_ARGUMENT, reaper.family, NULL};
    Spawn spawn = {.program = SPAWN_SELF, .argv = argv, .new_session = true};
    spawn.fds[STDIN_FILENO] = ends[0];
    spawn.fds[TABLE_FD] = table;
    reaper.pid = spawn_start(&spawn, error);
    reaper.lifeline = ends[1];
    close(ends[0]);
    close(table);
    return reaper.pid > 0;
}

void reaper_stop(void)
{
    if (reaper.pid <= 0)
        return;
    close(reaper.lifeline);
    spawn_wait(reaper.pid);
    munmap(reaper.groups, TABLE_BYTES);
    reaper.groups = NULL;
    reaper.pid = 0;
}

char *reaper_new_mark(void)
{
    return g_strdup_printf("%s%d.%lu;",
                           *reaper.family ? reaper.family : "KBENCH_CHILD=", (int)getpid(),
                           ++reaper.children);
}

static void replace_group(int old, int new)
{
    for (int i = 0; reaper.groups && i < GROUP_SLOTS; i++) {
        int expected = old;
        if (atomic_compare_exchange_strong(&reaper.groups[i], &expected, new))
            return;
    }
}

void reaper_watch(pid_t group)
{
    replace_group(0, group);
}

void reaper_forget(pid_t group)
{
    replace_group(group, 0);
}

static char *read_about(const char *pid, const char *name, size_t *size)
{
    g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
    return file_read(path, G_MAXINT, size, NULL);
}

/* During an exec, a process has memory but no code in it yet. */
static bool is_in_exec(const char *pid)
{
    enum { MEMORY = 21, CODE_START = 24 }; /* of the fields, counted from the name */
    g_autofree char *stat = read_about(pid, "stat", NULL);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", -1);
    return g_strv_length(fields) > CODE_START && !g_str_equal(fields[MEMORY], "0") &&
           g_str_equal(fields[CODE_START], "0");
}

/* An environment reads as empty while an exec is under way. */
static char *read_environment(const char *pid, size_t *size)
{
    for (int naps = 0, looks = 0;; looks++) {
        char *env = read_about(pid, "environ", size);
        if (!env || *size || looks == 2)
            return env;
        g_free(env);
        for (; naps < 5000 && is_in_exec(pid); naps++, looks = 0)
            g_usleep(100);
    }
}

static bool carries_mark(const char *pid, const char *mark)
{
    size_t size;
    g_autofree char *env = read_environment(pid, &size);
    for (size_t at = 0; env && at < size; at += strlen(env + at) + 1) {
        if (g_str_has_prefix(env + at, mark))
            return true;
    }
    return false;
}

static int kill_marked_once(const char *mark)
{
    int killed = 0;
    g_auto(GStrv) names = folder_list("/proc");
    for (char **name = names; *name; name++) {
        if (g_ascii_isdigit(**name) && carries_mark(*name, mark))
            killed += kill((pid_t)strtol(*name, NULL, 10), SIGKILL) == 0;
    }
    return killed;
}

void reaper_kill_marked(const char *mark)
{
    /* One of them may have forked while we looked. */
    for (int pass = 0; pass < 20 && kill_marked_once(mark); pass++)
        g_usleep(2000);
}

void reaper_serve(const char *family)
{
    /* Whoever ends all processes called kbench must not end us before we have done our job. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    atomic_int *groups = map_table(TABLE_FD);
    if (!groups || !g_str_has_prefix(family, "KBENCH_CHILD=") || !g_str_has_suffix(family, ":"))
        return;
    char byte;
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
        continue;
    for (int i = 0; i < GROUP_SLOTS; i++) {
        if (groups[i] > 1)
            kill(-groups[i], SIGKILL);
    }
    reaper_kill_marked(family);
}
