/* The engine reads its request, as JSON, from one descriptor. It answers once on another, with
 * "0 RUN" or "STATUS MESSAGE". After that nobody listens, so a later error is stored with the run.
 */
#include "core/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <json.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/spawn.h"
#include "core/remeasure.h"
#include "core/run.h"

enum { ANSWER_FD = 3, REQUEST_FD = 4 };

/* The run that this process, as an engine, has named in its answer; 0 until then. */
static int64_t announced;

static void answer(int status, const char *text)
{
    dprintf(ANSWER_FD, "%d %s", status, text);
    close(ANSWER_FD);
}

static void announce(int64_t run)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, run);
    answer(EXIT_DONE, id);
    announced = run;
}

static json_object *encode_request(const DetachRequest *request)
{
    g_autofree char *config = run_config_encode(request->config);
    json_object *object = json_object_new_object();
    json_object_object_add(object, "history", json_object_new_string(request->history));
    json_object_object_add(object, "config", json_object_new_string(config));
    json_object_object_add(object, "resume", json_object_new_int64(request->resume));
    json_object_object_add(object, "only_tries", json_object_new_boolean(request->only_tries));
    json_object_object_add(object, "base", json_object_new_int64(request->compared[0]));
    json_object_object_add(object, "other", json_object_new_int64(request->compared[1]));
    json_object_object_add(object, "winners", json_object_new_boolean(request->winners));
    json_object_object_add(object, "threshold", json_object_new_double(request->threshold));
    json_object *args = json_object_new_array();
    for (const char *const *arg = request->args; arg && *arg; arg++)
        json_object_array_add(args, json_object_new_string(*arg));
    json_object_object_add(object, "args", args);
    return object;
}

static void announce_pairs(G_GNUC_UNUSED void *context, const int64_t runs[2])
{
    announce(runs[1]);
}

static int serve_remeasure(History *history, json_object *request, const RunConfig *config,
                           GError **error)
{
    RankOptions rank = {config->problem, config->tune, config->report.metric};
    RemeasureRequest remeasure = {
        .history = history,
        .base = {.id = json_get_int(request, "base"), .rank = rank},
        .other = {.id = json_get_int(request, "other"), .rank = rank},
        .options = {config->filters, json_get_bool(request, "winners"),
                    .threshold = json_get_number(request, "threshold")},
        .limits.repeat = config->repeat,
        .devices = config->devices,
        .listener = &(Listener){0},
        .on_start = announce_pairs,
    };
    int64_t runs[2];
    return remeasure_runs(&remeasure, runs, error) == RUN_DONE ? EXIT_DONE : EXIT_INTERRUPTED;
}

static int serve_request(json_object *request, const RunConfig *config, GError **error)
{
    const char *path = json_get_text(request, "history");
    int64_t resume = json_get_int(request, "resume");
    g_autoptr(GPtrArray) spec_files = NULL;
    if (resume || json_get_int(request, "base")) {
        g_autoptr(History) history = history_open(path, HISTORY_READ, error);
        if (!history)
            return EXIT_WORK;
        if (!resume)
            return serve_remeasure(history, request, config, error);
        spec_files = history_get_spec_files(history, resume, error);
        if (!spec_files)
            return EXIT_WORK;
    }
    g_auto(GStrv) args = json_parse_texts(json_object_to_json_string(json_get(request, "args")));
    RunRequest run = {
        .config = config,
        .history = path,
        .args = (const char **)args,
        .resume = resume,
        .only_tries = json_get_bool(request, "only_tries"),
        .spec_files = spec_files,
        .listener = &(Listener){0},
        .on_start = announce,
        .unattended = true,
    };
    return run_execute(&run, error);
}

/* If the history itself has failed, the message goes to a file in the run's output folder. */
static void record_late_error(const char *path, const RunConfig *config, const char *message)
{
    g_autoptr(History) history =
        history_is_file(path) ? history_open(path, HISTORY_WRITE, NULL) : NULL;
    if (history && history_set_error(history, announced, message, NULL))
        return;
    g_autofree char *folder = run_config_output_dir(config);
    g_autofree char *file = g_strdup_printf("%s/run-%" PRId64 "-error.txt", folder, announced);
    g_autofree char *line = g_strconcat(message, "\n", NULL);
    if (folder_make(folder, NULL))
        file_write(file, line, strlen(line), NULL);
}

int detach_serve(G_GNUC_UNUSED char **args)
{
    /* The process that was started ends at once, so that the caller has no child to wait for. */
    if (fork() > 0)
        _exit(0);
    fcntl(ANSWER_FD, F_SETFD, FD_CLOEXEC);
    g_autofree char *text = file_read_descriptor(REQUEST_FD);
    close(REQUEST_FD);
    g_autoptr(json_object) request = json_tokener_parse(text);
    if (!json_get_text(request, "config"))
        return EXIT_INPUT;
    g_autoptr(GError) error = NULL;
    g_autoptr(RunConfig) config = run_config_decode(json_get_text(request, "config"), &error);
    int status = config ? serve_request(request, config, &error) : EXIT_INPUT;
    if (!error)
        return status;
    if (announced)
        record_late_error(json_get_text(request, "history"), config, error->message);
    else
        answer(error_exit_status(error), error->message);
    return error_exit_status(error);
}

/* Returns a descriptor from which the request can be read, or -1 with errno set. A pipe would not
 * hold a long request until the engine reads it. */
static int open_request(const DetachRequest *request)
{
    g_autoptr(json_object) object = encode_request(request);
    int fd = memfd_create("kbench request", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    if (dprintf(fd, "%s", json_object_to_json_string(object)) > 0 && lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    close(fd);
    return -1;
}

bool detach_start(DetachedEngine *engine, const DetachRequest *request, GError **error)
{
    int ends[2];
    int fd = open_request(request);
    if (fd < 0 || pipe2(ends, O_CLOEXEC) != 0) {
        fail_work(error, "cannot start an engine: %s", g_strerror(errno));
        if (fd >= 0)
            close(fd);
        return false;
    }
    /* The history is named so that ps shows which engine this is. */
    Spawn spawn = {
        .program = SPAWN_SELF,
        .argv = (const char *[]){"kbench", ENGINE_ARGUMENT, request->history, NULL},
        .dir = request->config->dir,
        .fds = {[ANSWER_FD] = ends[1], [REQUEST_FD] = fd},
        .new_session = true,
    };
    *engine = (DetachedEngine){spawn_start(&spawn, error), ends[0]};
    close(fd);
    close(ends[1]);
    if (engine->group <= 0) {
        close(ends[0]);
        return false;
    }
    spawn_wait(engine->group);
    return true;
}

static int64_t read_answer(int fd, GError **error)
{
    g_autofree char *text = file_read_descriptor(fd);
    char *rest;
    long status = strtol(text, &rest, 10);
    if (*rest != ' ')
        return fail_work(error, "the engine ended before it had started the run");
    if (status == EXIT_DONE)
        return g_ascii_strtoll(rest, NULL, 10);
    g_set_error_literal(error, KBENCH_ERROR, (int)status, rest + 1);
    return 0;
}

int64_t detach_await(const DetachedEngine *engine, GError **error)
{
    enum { POLL_MS = 20 };
    struct pollfd pipe = {engine->answer, POLLIN, 0};
    while (!cancel_asked() && poll(&pipe, 1, POLL_MS) <= 0)
        continue;
    int64_t run = pipe.revents ? read_answer(engine->answer, error)
                               : fail_work(error, "the start of the run was cancelled");
    close(engine->answer);
    return run;
}

void detach_stop(const DetachedEngine *engine)
{
    kill(-engine->group, SIGINT);
}
