#include "backends/python/child.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <json_tokener.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/spawn.h"
#include "base/text.h"
#include "base/words.h"

enum { CHILD_SOCKET = 3, CHILD_MEMORY = 4 };

static struct {
    char *script;
    GPid pid;
    FILE *replies; /* the socket; NULL until the child has started */
    bool must_restart;

    int memory;          /* the shared file; 0 until it is needed */
    int64_t next_offset; /* offsets are never used again, and freed regions become holes */
    GString *released;   /* the offsets of the regions that were freed since the last request */
} child;

void python_set_script(const char *path)
{
    g_free(child.script);
    child.script = g_strdup(path);
}

bool python_is_usable(void)
{
    return !child.must_restart;
}

static bool open_memory(GError **error)
{
    if (child.memory > 0)
        return true;
    child.memory = memfd_create("kbench-arrays", MFD_CLOEXEC);
    if (child.memory < 0)
        return fail_backend(error, BACKEND_FATAL, "cannot share memory: %s", g_strerror(errno));
    child.released = g_string_new(NULL);
    return true;
}

SharedRegion *python_region_new(size_t bytes, GError **error)
{
    if (!open_memory(error))
        return NULL;
    size_t page = sysconf(_SC_PAGESIZE);
    int64_t offset = child.next_offset;
    int64_t end = offset + (int64_t)((bytes / page + 1) * page);
    void *data = MAP_FAILED;
    if (ftruncate(child.memory, end) == 0)
        data = mmap(NULL, MAX(bytes, 1), PROT_READ | PROT_WRITE, MAP_SHARED, child.memory, offset);
    if (data == MAP_FAILED) {
        fail_work(error, "cannot share %zu bytes with Python: %s", bytes, g_strerror(errno));
        return NULL;
    }
    child.next_offset = end;
    return g_memdup2(&(SharedRegion){data, MAX(bytes, 1), offset}, sizeof(SharedRegion));
}

void python_region_free(SharedRegion *region)
{
    if (!region)
        return;
    size_t page = sysconf(_SC_PAGESIZE);
    munmap(region->data, region->bytes);
    fallocate(child.memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, region->offset,
              (off_t)((region->bytes + page - 1) / page * page));
    g_string_append_printf(child.released, "%s%" PRId64, child.released->len ? ", " : "",
                           region->offset);
    g_free(region);
}

/* The child stays in our process group and keeps our output, so the engine ends and logs both. */
static bool start(GError **error)
{
    g_assert(child.script);
    int sockets[2];
    if (!open_memory(error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_backend(error, BACKEND_FATAL, "cannot start Python: %s", g_strerror(errno));
    g_autoptr(GPtrArray) argv = words_new();
    backend_add_interpreter(argv, backend_python.script);
    words_add(argv, child.script);
    g_autoptr(GError) failure = NULL;
    bool started = g_spawn_async_with_pipes_and_fds(
        NULL, words_lend(argv), NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
        -1, -1, -1, (int[]){sockets[1], child.memory}, (int[]){CHILD_SOCKET, CHILD_MEMORY}, 2,
        &child.pid, NULL, NULL, NULL, &failure);
    close(sockets[1]);
    if (started && (child.replies = fdopen(sockets[0], "r")))
        return true;
    close(sockets[0]);
    return fail_backend(error, BACKEND_FATAL, "cannot start Python: %s",
                        failure ? failure->message : g_strerror(errno));
}

G_NORETURN static void end_as_child_did(void)
{
    int status = spawn_wait(child.pid);
    if (WIFSIGNALED(status)) {
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

static void send_line(const GString *line)
{
    for (size_t done = 0; done < line->len;) {
        ssize_t sent =
            send(fileno(child.replies), line->str + done, line->len - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            end_as_child_did();
        done += MAX(sent, 0);
    }
}

/* Passes on the stages that come before the reply. */
static json_object *receive_reply(void)
{
    for (;;) {
        char *line = NULL;
        if (getline(&line, &(size_t){0}, child.replies) <= 0)
            end_as_child_did();
        g_autoptr(json_object) message = json_tokener_parse(line);
        free(line);
        const char *stage = json_get_text(message, "stage");
        if (!stage)
            return g_steal_pointer(&message);
        backend_on_stage(text_intern(stage));
    }
}

GString *python_request_new(const char *op)
{
    GString *request = g_string_new("{");
    json_put_text(request, "op", op);
    return request;
}

static bool check_reply(json_object *reply, GError **error)
{
    static const struct {
        const char *name;
        BackendFailure failure;
    } kinds[] = {
        {"wrong", BACKEND_WRONG}, {"build", BACKEND_BUILD_FAILED}, {"fatal", BACKEND_FATAL}};
    child.must_restart |= !reply || json_get_bool(reply, "restart");
    if (!reply)
        return fail_work(error, "a message from Python cannot be read");
    const char *kind = json_get_text(reply, "failure");
    const char *message = json_get_text(reply, "error");
    if (!kind)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(kind, kinds[i].name))
            return fail_backend(error, kinds[i].failure, "%s", message);
    }
    return fail_work(error, "%s", message);
}

json_object *python_ask(GString *request, GError **error)
{
    bool is_first = !child.replies;
    if (is_first) {
        /* An interpreter may take longer to start than a launch is allowed. */
        backend_on_stage("build");
        if (!start(error))
            return NULL;
    }
    json_append_key(request, "released");
    g_string_append_printf(request, "[%s]}\n", child.released->str);
    g_string_truncate(child.released, 0);
    send_line(request);
    g_autoptr(json_object) reply = receive_reply();
    if (is_first)
        backend_on_stage("kernel");
    return check_reply(reply, error) ? g_steal_pointer(&reply) : NULL;
}

/* Python reads NaN and the infinities, which strict JSON lacks. */
static void put_value(GString *request, const char *key, Value value)
{
    if (value.type == VALUE_MISSING)
        return;
    json_append_key(request, key);
    if (value.type != VALUE_FLOAT || isfinite(value.f))
        json_append_value(request, value);
    else if (isnan(value.f))
        g_string_append(request, "NaN");
    else
        g_string_append(request, value.f > 0 ? "Infinity" : "-Infinity");
}

void python_put_function(GString *request, const char *key, const KernelEntry *entry)
{
    json_append_key(request, key);
    g_string_append_c(request, '{');
    json_append_key(request, "file");
    json_append_bytes(request, entry->binary);
    json_put_text(request, "name", entry->name);
    json_append_key(request, "params");
    g_string_append_c(request, '{');
    for (int i = 0; entry->params && i < entry->params->count; i++)
        put_value(request, entry->params->bindings[i].param.name, entry->params->bindings[i].value);
    g_string_append(request, "}}");
}

void python_append_arg(GString *request, const LaunchArg *arg, const SharedRegion *region,
                       size_t start, bool is_dirty)
{
    g_string_append(request, request->str[request->len - 1] == '[' ? "{" : ", {");
    json_put_text(request, "name", arg->name);
    json_put_text(request, "type", dtype_name(arg->type));
    json_put_text(request, "role", role_names[arg->role]);
    if (arg->is_array)
        put_value(request, "count", value_int(arg->count));
    else
        put_value(request, "value", g_array_index(arg->values, Value, 0));
    if (region) {
        put_value(request, "offset", value_int(region->offset));
        put_value(request, "region", value_int((int64_t)region->bytes));
        put_value(request, "start", value_int((int64_t)start));
        put_value(request, "bytes", value_int((int64_t)launch_arg_bytes(arg)));
        put_value(request, "dirty", value_bool(is_dirty));
    }
    g_string_append_c(request, '}');
}
