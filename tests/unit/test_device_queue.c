/* The policy against a runner that ends jobs, and loses slots, in a seeded random order. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/device_queue.h"

enum { SLOTS = 6, JOBS = 120, SEEDS = 200 };

typedef struct {
    int problems, models, max_width;
    bool loses_slots;
} Scenario;

typedef struct {
    Scenario scenario;
    DeviceQueue *device_queue;
    const char *models[SLOTS];
    Trial trials[JOBS];
    const Trial *running[SLOTS];
    bool retired[SLOTS];
    int taken[JOBS];
    int home[JOBS], model[JOBS]; /* by problem: a slot that it has run on, plus one */
    int added, ended;
} Runner;

static void check_placement(Runner *runner, const Trial *trial, int slot)
{
    int *home = &runner->home[trial->problem], *model = &runner->model[trial->problem];
    if (*model && !runner->scenario.loses_slots)
        assert_ptr_equal(runner->models[*model - 1], runner->models[slot]);
    *model = slot + 1;
    if (trial->width > 1 || runner->scenario.problems < SLOTS)
        return;
    if (*home && !runner->retired[*home - 1])
        assert_int_equal(*home - 1, slot);
    *home = slot + 1;
}

static void start_jobs(Runner *runner)
{
    int slots[SLOTS];
    Job job;
    while (device_queue_next(runner->device_queue, &job, slots)) {
        runner->taken[job.trial->position]++;
        for (int i = 0; i < job.trial->width; i++) {
            assert_null(runner->running[slots[i]]);
            assert_false(runner->retired[slots[i]]);
            runner->running[slots[i]] = job.trial;
            check_placement(runner, job.trial, slots[i]);
        }
    }
    for (; device_queue_next_unplaceable(runner->device_queue, &job); runner->ended++) {
        assert_true(runner->scenario.loses_slots);
        runner->taken[job.trial->position]++;
    }
}

static void end_job(Runner *runner, const Trial *trial)
{
    runner->ended++;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (runner->running[slot] == trial) {
            runner->running[slot] = NULL;
            device_queue_set_busy(runner->device_queue, slot, false);
        }
    }
}

static void step(Runner *runner, GRand *random)
{
    int slot = g_rand_int_range(random, 0, SLOTS);
    for (int n = g_rand_int_range(random, 0, 3); n && runner->added < JOBS; n--)
        device_queue_add(runner->device_queue,
                         (Job){.trial = &runner->trials[runner->added++], .phase = PHASE_SAMPLE});
    if (runner->running[slot]) {
        end_job(runner, runner->running[slot]);
        if (runner->scenario.loses_slots && slot && !g_rand_int_range(random, 0, 30)) {
            runner->retired[slot] = true;
            device_queue_retire(runner->device_queue, slot);
        }
    }
    start_jobs(runner);
    /* No waves: where any slot may take any job, none is idle while a job waits. */
    const Scenario *scenario = &runner->scenario;
    bool is_open = scenario->problems == 1 && scenario->models == 1 && scenario->max_width == 1;
    for (int i = 0; is_open && device_queue_waiting(runner->device_queue) && i < SLOTS; i++)
        assert_false(device_queue_is_free(runner->device_queue, i));
}

static void play(Scenario scenario, int seed)
{
    static const char *const names[] = {"first", "second"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Runner runner = {.scenario = scenario};
    for (int i = 0; i < SLOTS; i++)
        runner.models[i] = names[i % scenario.models];
    runner.device_queue = device_queue_new(runner.models, SLOTS);
    for (int i = 0; i < JOBS; i++) {
        runner.trials[i] =
            (Trial){.position = i,
                    .slot = -1,
                    .problem = seed % 2 ? i % scenario.problems : i * scenario.problems / JOBS,
                    .width = g_rand_int_range(random, 1, scenario.max_width + 1)};
        device_queue_expect(runner.device_queue, runner.trials[i].problem);
    }
    for (int steps = 0; runner.ended < JOBS; steps++) {
        assert_in_range(steps, 0, 100 * JOBS);
        step(&runner, random);
    }
    for (int i = 0; i < JOBS; i++)
        assert_int_equal(runner.taken[i], 1);
    device_queue_free(runner.device_queue);
}

static void play_all(Scenario scenario)
{
    for (int seed = 0; seed < SEEDS; seed++)
        play(scenario, seed);
}

static void no_slot_idles_while_a_job_waits(void **state G_GNUC_UNUSED)
{
    play_all((Scenario){1, 1, 1, true});
}

static void a_problem_keeps_its_slot_until_that_is_retired(void **state G_GNUC_UNUSED)
{
    play_all((Scenario){SLOTS, 1, 1, false});
    play_all((Scenario){10, 2, 1, true});
}

static void a_shared_problem_keeps_its_model(void **state G_GNUC_UNUSED)
{
    play_all((Scenario){3, 2, 3, false});
}

static void wide_jobs_neither_starve_nor_move_a_problem(void **state G_GNUC_UNUSED)
{
    play_all((Scenario){10, 1, SLOTS, false});
    play_all((Scenario){10, 2, 3, true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_slot_idles_while_a_job_waits),
        cmocka_unit_test(a_problem_keeps_its_slot_until_that_is_retired),
        cmocka_unit_test(a_shared_problem_keeps_its_model),
        cmocka_unit_test(wide_jobs_neither_starve_nor_move_a_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
