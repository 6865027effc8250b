/* Runs the whole engine on a real history, against a fake runner. This file defines the functions
 * of thread_pool.h, so the linker leaves the real ones out. No task runs: each ends when a seeded
 * generator picks it, with an outcome that is made up here. */
#include "scratch_history.h"

#include <string.h>

#include "base/error.h"
#include "engine/engine.h"
#include "engine/thread_pool.h"

enum { CONFIGS = 12, PROBLEMS = 3, MAX_SLOTS = 4, BUILD_JOBS = 3, SEEDS = 12 };
/* These values of T misbehave. The fastest config fails late, and the next lacks one input. */
enum { FAILS_LATE = 1, LACKS_INPUT = 2, FAILS_TO_BUILD = 5, CRASHES = 8 };

static const char spec_text[] =
    "file: k.c\n"
    "build: cp {file} {out} {T}\n"
    "run: '{bin} {N}'\n"
    "measure: lines\n"
    "params: {T: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], $N: [1, 2, 3]}\n"
    "problem: [N]\n";

typedef struct {
    int slots; /* With one, the device is the CPU. */
    int repeat, budget;
    bool races, two_inputs, devices_die, stops;
} Scenario;

struct ThreadPools {
    GPtrArray *tasks; /* those that have not ended */
    int running[TASK_KIND_COUNT];
    bool busy[MAX_SLOTS], dead[MAX_SLOTS], built[CONFIGS + 1];
    int deaths, successes, idle_waits;
    TaskTaker *taker;
    void *taker_context;
};

static struct {
    Scenario scenario;
    GRand *random;
    Cancel *cancel;
    int announced; /* results that the listener has heard of */
} world;

static bool one_in(int count)
{
    return g_rand_int_range(world.random, 0, count) == 0;
}

static int value_of(const Point *point, const char *name)
{
    return (int)value_as_double(point_get(point, name));
}

ThreadPools *thread_pools_new(G_GNUC_UNUSED const Plan *plan, G_GNUC_UNUSED int slots,
                              G_GNUC_UNUSED const char *run_uuid,
                              G_GNUC_UNUSED const Cancel *cancel, G_GNUC_UNUSED GError **error)
{
    ThreadPools *pools = g_new0(ThreadPools, 1);
    pools->tasks = g_ptr_array_new();
    return pools;
}

/* The engine calls these on its own thread, where cmocka's assertions cannot be used. */
void thread_pools_free(ThreadPools *pools)
{
    g_assert(!pools->tasks->len && !pools->running[TASK_BUILD] && !pools->running[TASK_JOB]);
    g_ptr_array_unref(pools->tasks);
    g_free(pools);
}

static void start(ThreadPools *pools, Task task)
{
    Task *started = g_malloc(sizeof(Task) + sizeof(int));
    *started = task;
    started->slots[0] = task.thread;
    g_ptr_array_add(pools->tasks, started);
    pools->running[task.kind]++;
    g_assert(!cancel_fired(world.cancel));
    g_assert(pools->running[TASK_BUILD] <= BUILD_JOBS);
    if (world.scenario.slots == 1)
        g_assert(!pools->running[TASK_BUILD] || !pools->running[TASK_JOB]);
}

void thread_pools_start_build(ThreadPools *pools, SharedBuild *shared)
{
    int config = value_of(shared->point, "T");
    g_assert(!pools->built[config]);
    pools->built[config] = true;
    start(pools, (Task){.kind = TASK_BUILD, .shared = shared});
}

void thread_pools_start_job(ThreadPools *pools, Job job, const int *slots)
{
    g_assert(job.trial->state == TRIAL_RUNNING && job.trial->build->status == STATUS_BUILT);
    g_assert(!pools->busy[slots[0]]);
    pools->busy[slots[0]] = true;
    start(pools, (Task){.kind = TASK_JOB, .job = job, .thread = slots[0]});
}

static Build *fake_build(const Point *point)
{
    Build *build = build_new();
    build->key = g_strdup("key");
    build->command = g_strdup("cp");
    build->status = value_of(point, "T") == FAILS_TO_BUILD ? STATUS_BUILD_FAILED : STATUS_BUILT;
    if (build->status == STATUS_BUILT)
        build->path = g_strdup("k.c");
    else
        build->error = g_strdup("it does not compile");
    return build;
}

static void add_reading(Attempt *attempt, const char *input, int config, bool has_time)
{
    Reading *reading = reading_new(input);
    double ms = (1 + 0.03 * config) * g_rand_double_range(world.random, 1, 1.02);
    if (has_time)
        g_array_append_val(reading->samples, ms);
    g_ptr_array_add(attempt->readings, reading);
}

static Attempt *fake_attempt(ThreadPools *pools, Job job, int slot)
{
    static const char *const names[MAX_SLOTS] = {"gpu:0", "gpu:1", "gpu:2", "gpu:3"};
    int config = value_of(job.trial->point, "T");
    Attempt *attempt = attempt_new();
    attempt->phase = job.warms_up ? PHASE_WARM_UP : job.phase;
    attempt->device = g_intern_static_string(names[slot]);
    attempt->wall_ms = 100;
    /* A dead device can only be recognised once some point is known to be good. */
    if (world.scenario.devices_die && pools->successes &&
        pools->deaths < world.scenario.slots - 1 && one_in(20)) {
        pools->dead[slot] = true;
        pools->deaths++;
    }
    if (pools->dead[slot] || config == CRASHES ||
        (config == FAILS_LATE && attempt->phase == PHASE_FINAL)) {
        attempt->status = pools->dead[slot] && one_in(4) ? STATUS_TIMEOUT : STATUS_RUN_FAILED;
        attempt->error = g_strdup("it failed");
        return attempt;
    }
    pools->successes++;
    add_reading(attempt, world.scenario.two_inputs ? "small" : NULL, config, true);
    if (world.scenario.two_inputs)
        add_reading(attempt, "big", config, config != LACKS_INPUT);
    return attempt;
}

static void end(ThreadPools *pools, Task *task)
{
    if (world.scenario.stops && one_in(60))
        cancel_fire(world.cancel);
    if (world.scenario.stops && one_in(200))
        fail_work(&task->error, "too many open files");
    else if (cancel_fired(world.cancel) && one_in(2))
        return;
    else if (task->kind == TASK_BUILD)
        task->build = fake_build(task->shared->point);
    else
        task->attempt = fake_attempt(pools, task->job, task->thread);
}

Task *thread_pools_await(ThreadPools *pools, double seconds)
{
    pools->idle_waits = pools->tasks->len ? 0 : pools->idle_waits + 1;
    g_assert(pools->idle_waits < 1000);
    if (!pools->tasks->len || (seconds <= 0 && one_in(2)))
        return NULL;
    int index = g_rand_int_range(world.random, 0, (int)pools->tasks->len);
    Task *task = g_ptr_array_steal_index(pools->tasks, index);
    end(pools, task);
    bool is_taken = task->kind == TASK_JOB && one_in(2) && pools->taker(pools->taker_context, task);
    return is_taken ? NULL : task;
}

double thread_pools_release(ThreadPools *pools, const Task *task)
{
    pools->running[task->kind]--;
    if (task->kind == TASK_JOB)
        pools->busy[task->thread] = false;
    return 0;
}

void thread_pools_offer_jobs(ThreadPools *pools, TaskTaker *taker, void *context)
{
    pools->taker = taker;
    pools->taker_context = context;
}

int thread_pools_running(const ThreadPools *pools, TaskKind kind)
{
    return pools->running[kind];
}

void thread_pools_wake(G_GNUC_UNUSED ThreadPools *pools)
{
}

bool thread_pools_in_lock_group(G_GNUC_UNUSED const ThreadPools *pools)
{
    return false;
}

void thread_pools_end_idle_lock_groups(G_GNUC_UNUSED ThreadPools *pools)
{
}

GPtrArray *thread_pools_list_workers(G_GNUC_UNUSED const ThreadPools *pools)
{
    return g_ptr_array_new();
}

const char *thread_pools_awaited_device(G_GNUC_UNUSED const ThreadPools *pools)
{
    return NULL;
}

static void count_result(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const Event *event)
{
    world.announced++;
}

/* Resumes the run until it is done. Returns its id, and adds its stops to `stops`. */
static int64_t run_to_end(const Plan *plan, History *history, Totals *totals, int *stops)
{
    Listener listener = {.on_event = count_result, .wants[EVENT_RESULT] = true};
    EngineRequest request = {.plan = plan, .history = history, .listener = &listener};
    for (RunState state = RUN_STOPPED; state != RUN_DONE;) {
        g_autoptr(GError) error = NULL;
        world.cancel = cancel_new();
        request.cancel = world.cancel;
        Engine *engine = engine_new(&request, &error);
        if (!engine)
            fail_msg("%s", error->message);
        request.resume = engine_run(engine)->id;
        engine_start(engine);
        state = engine_wait(engine, totals, &error);
        engine_free(engine);
        if (error)
            assert_string_equal(error->message, "too many open files");
        assert_true(state == RUN_DONE || cancel_fired(world.cancel));
        cancel_free(world.cancel);
        *stops += state != RUN_DONE;
    }
    return request.resume;
}

static void check_row(const Table *table, size_t index, const Point *point)
{
    const Row *row = table_row(table, index);
    int config = value_of(point, "T");
    Value input = point_get(point, PARAM_INPUT_ID);
    Status expected = STATUS_OK;
    if (config == FAILS_TO_BUILD)
        expected = STATUS_BUILD_FAILED;
    else if (config == CRASHES ||
             (config == FAILS_LATE && world.scenario.races && row->stage != STAGE_ELIMINATED))
        expected = STATUS_RUN_FAILED;
    else if (config == LACKS_INPUT && input.type == VALUE_TEXT && g_str_equal(input.text, "big"))
        expected = STATUS_NO_RESULT;
    assert_string_equal(status_name(row->status), status_name(expected));
    assert_null(strstr(row->flags ? row->flags : "", FLAG_RACING));
    if (expected == STATUS_OK && !world.scenario.races)
        assert_int_equal(row->sample_count, world.scenario.repeat);
}

static void check_run(History *history, int64_t run, const Totals *totals)
{
    const Scenario *scenario = &world.scenario;
    g_autoptr(Table) table = history_load_table(history, run, NULL);
    int results[CONFIGS + 1][PROBLEMS + 1] = {0};
    int ok = 0, points = 0;
    for (size_t row = 0; row < table_size(table); row++) {
        g_autoptr(Point) point = table_point(table, row);
        results[value_of(point, "T")][value_of(point, "N")]++;
        ok += table_row(table, row)->status == STATUS_OK;
        check_row(table, row, point);
    }
    for (int config = 1; config <= CONFIGS; config++) {
        bool runs = config != FAILS_TO_BUILD && config != CRASHES;
        for (int problem = 1; problem <= PROBLEMS; problem++) {
            if (!results[config][problem])
                continue;
            points++;
            assert_int_equal(results[config][problem], runs && scenario->two_inputs ? 2 : 1);
        }
    }
    assert_int_equal(points, (scenario->budget ? scenario->budget : CONFIGS) * PROBLEMS);
    assert_int_equal(table->run->progress.finished, points);
    assert_int_equal(table->run->progress.total, points);
    assert_int_equal(totals->ok, ok);
    assert_int_equal(totals->failed, table_size(table) - ok);
    assert_int_equal(totals->skipped, 0);
    assert_int_equal(table->run->ok, totals->ok);
    assert_int_equal(table->run->failed, totals->failed);
    /* A race announces a leader a second time if it fails in the final. */
    if (scenario->races)
        assert_in_range(world.announced, table_size(table),
                        table_size(table) + (size_t)2 * PROBLEMS);
    else
        assert_int_equal(world.announced, table_size(table));
}

static void run_scenario(Scenario scenario)
{
    assert_true(g_file_set_contents("s.yaml", spec_text, -1, NULL));
    assert_true(g_file_set_contents("k.c", "", -1, NULL));
    char seed_text[16] = "0";
    RunConfig config = {
        .spec.paths = (char *[]){"s.yaml", NULL},
        .cache_dir = "cache",
        .build_jobs = BUILD_JOBS,
        .repeat = scenario.repeat,
        .race = scenario.races,
        .cold = true,
        .search = {.strategy = scenario.budget ? "random" : "grid",
                   .budget = scenario.budget,
                   .seed = seed_text},
        .skip_clock_check = true,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = spec_load(&config.spec, &error);
    g_autoptr(Plan) plan = spec ? runner_make_plan(spec, &config, &error) : NULL;
    if (!plan) {
        fail_msg("%s", error->message);
        return;
    }
    assert_int_equal(plan->method.races, scenario.races);
    Device device = device_cpu();
    device.is_cpu = scenario.slots == 1;
    g_array_set_size(plan->devices, 0);
    for (int slot = 0; slot < scenario.slots; slot++)
        g_array_append_val(plan->devices, device);

    g_autoptr(History) history = must_open(HISTORY_WRITE);
    int stops = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_snprintf(seed_text, sizeof seed_text, "%d", seed);
        world.scenario = scenario;
        world.random = random;
        world.announced = 0;
        Totals totals;
        int64_t run = run_to_end(plan, history, &totals, &stops);
        check_run(history, run, &totals);
    }
    assert_int_equal(stops > 0, scenario.stops);
    g_autofree char *retired =
        ask_sqlite("SELECT count(*) > 0 FROM facts WHERE name LIKE 'retired %'");
    assert_string_equal(retired, scenario.devices_die ? "1" : "0");
}

static void builds_and_jobs_take_turns_on_the_cpu(G_GNUC_UNUSED void **state)
{
    run_scenario((Scenario){.slots = 1, .repeat = 2});
}

static void a_grid_survives_stops(G_GNUC_UNUSED void **state)
{
    run_scenario((Scenario){.slots = 4, .repeat = 3, .stops = true});
}

static void a_grid_survives_dying_devices(G_GNUC_UNUSED void **state)
{
    run_scenario((Scenario){.slots = 4, .repeat = 3, .devices_die = true, .stops = true});
}

static void a_race_counts_each_result_once(G_GNUC_UNUSED void **state)
{
    run_scenario((Scenario){.slots = 1, .races = true, .two_inputs = true});
}

static void a_race_survives_stops(G_GNUC_UNUSED void **state)
{
    run_scenario((Scenario){.slots = 2, .races = true, .two_inputs = true, .stops = true});
}

static void a_race_survives_dying_devices(G_GNUC_UNUSED void **state)
{
    run_scenario((Scenario){.slots = 4, .races = true, .devices_die = true, .stops = true});
}

static void a_search_with_two_inputs_resumes(G_GNUC_UNUSED void **state)
{
    run_scenario(
        (Scenario){.slots = 2, .repeat = 3, .budget = 7, .two_inputs = true, .stops = true});
}

static void a_raced_search_survives_everything(G_GNUC_UNUSED void **state)
{
    run_scenario((Scenario){.slots = 3,
                            .races = true,
                            .budget = 7,
                            .two_inputs = true,
                            .devices_die = true,
                            .stops = true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(builds_and_jobs_take_turns_on_the_cpu),
        scratch_test(a_grid_survives_stops),
        scratch_test(a_grid_survives_dying_devices),
        scratch_test(a_race_counts_each_result_once),
        scratch_test(a_race_survives_stops),
        scratch_test(a_race_survives_dying_devices),
        scratch_test(a_search_with_two_inputs_resumes),
        scratch_test(a_raced_search_survives_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
