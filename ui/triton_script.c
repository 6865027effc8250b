#include "ui/triton_script.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/words.h"
#include "core/run_options.h"

enum { POLL_MICROSECONDS = 50000, MOST_LOG_BYTES = 1 << 20 };

static struct {
    pid_t pid; /* 0 unless it is running */
    int status;
    char *log;
} script;

static bool has_just_ended(void)
{
    int status;
    if (!script.pid || waitpid(script.pid, &status, WNOHANG) <= 0)
        return false;
    script.pid = 0;
    script.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}

static void pass_interrupt(int signal)
{
    if (script.pid)
        kill(-script.pid, signal);
}

static int open_log(const RunConfig *config, GError **error)
{
    g_autofree char *output = run_config_output_dir(config);
    g_autofree char *folder = g_build_filename(output, "triton", NULL);
    if (!folder_make(folder, error))
        return -1;
    script.log = g_build_filename(folder, "script-XXXXXX.log", NULL);
    int fd = g_mkstemp_full(script.log, O_WRONLY | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        fail_work(error, "%s: %s", script.log, g_strerror(errno));
    return fd;
}

/* kbench is installed beside this program. */
static bool spawn_script(const RunConfig *config, const char *const *args, GError **error)
{
    int log = open_log(config, error);
    if (log < 0)
        return false;
    g_autofree char *self = file_real_path(SPAWN_SELF);
    g_autofree char *folder = g_path_get_dirname(self);
    g_autoptr(GPtrArray) argv = words_new();
    words_add_printf(argv, "%s/kbench", folder);
    words_add(argv, "triton");
    words_add_all(argv, args);
    Spawn spawn = {.argv = words_lend(argv), .fds = {0, log, log}, .new_session = true};
    script.pid = MAX(spawn_start(&spawn, error), 0);
    close(log);
    return script.pid != 0;
}

bool triton_script_start(App *app, const char *const *args, int *status, GError **error)
{
    int64_t before = history_find_run(app->history, NULL, NULL);
    if (!spawn_script(&app->options->run, args, error))
        return false;
    (void)fprintf(stderr, "kbench-tui: waiting for the script's first kernel\n");
    struct sigaction earlier;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = pass_interrupt}, &earlier);
    bool has_run = false;
    while (script.pid && !has_run) {
        g_usleep(POLL_MICROSECONDS);
        has_just_ended();
        history_changed(app->history);
        has_run = history_find_run(app->history, NULL, NULL) > before;
    }
    sigaction(SIGINT, &earlier, NULL);
    *status = script.status;
    if (!has_run)
        triton_script_leave();
    return has_run;
}

bool triton_script_poll(App *app)
{
    if (!has_just_ended())
        return false;
    app_show_message(app, "The script has ended with status %d; its output is in %s", script.status,
                     run_config_shorten(&app->options->run, script.log));
    return true;
}

void triton_script_leave(void)
{
    has_just_ended();
    g_autofree char *log = g_steal_pointer(&script.log);
    g_autofree char *text = script.pid ? NULL : file_read(log, MOST_LOG_BYTES, NULL, NULL);
    if (!text)
        text = g_strdup_printf("kbench-tui: the script %s, and its output is in %s\n",
                               script.pid ? "goes on" : "has ended", log);
    g_autofree char *printable = text_printable(text, true);
    (void)fputs(printable, stderr);
}
