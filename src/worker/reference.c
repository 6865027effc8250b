#include "worker/reference.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/units.h"
#include "worker/answers.h"
#include "worker/functions.h"
#include "worker/npy.h"
#include "worker/workspace.h"

/* A reference may loop for ever on inputs that it was not written for. On those, it gets this
 * multiple of its usual time, and these seconds more. */
enum { PATIENCE_FACTOR = 20, PATIENCE_SECONDS = 20 };

typedef enum { PART_FINDINGS, PART_ELEMENTS, PART_ATOLS } RecordPart;

void (*reference_on_set)(int id);

static const LaunchArg *arg_at(const Launch *launch, guint index)
{
    return launch->args->pdata[index];
}

static TestCase *allocate_case(InputSet set, guint count)
{
    TestCase *test = g_malloc0(sizeof *test + count * sizeof(CaseArg));
    test->set = set;
    test->count = count;
    return test;
}

/* Asks the `inputs` function for other values. It fails if the set would then be the usual one. */
static bool redraw_given(const Launch *launch, TestCase *test, GError **error)
{
    g_autofree GBytes **values = g_new0(GBytes *, test->count);
    if (!functions_redraw_inputs(launch, values, error))
        return false;
    bool is_new = false;
    for (guint i = 0; i < test->count; i++) {
        test->args[i].input = image_new(values[i]);
        is_new = is_new || values[i] || inputs_varies(arg_at(launch, i));
    }
    return is_new || fail_work(error, "%s gives no other values", launch->inputs->name);
}

TestCase *test_case_new(const Launch *launch, InputSet set, const TestCase *usual, GError **error)
{
    g_autoptr(TestCase) test = allocate_case(set, launch->args->len);
    if (launch->inputs && set.kind == SET_REDRAWN && !redraw_given(launch, test, error))
        return NULL;
    for (guint i = 0; i < test->count; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        if (!inputs_has_values(arg) || test->args[i].input)
            continue;
        if (usual && inputs_are_usual(launch, i, set.kind))
            test->args[i].input = image_ref(usual->args[i].input);
        else if (!(test->args[i].input = image_new(inputs_make(launch, i, set, error)))) {
            fail_within(error, "%s", arg->name);
            return NULL;
        }
    }
    return g_steal_pointer(&test);
}

static void forget_answers(TestCase *test)
{
    for (guint i = 0; i < test->count; i++) {
        g_clear_pointer(&test->args[i].expected.elements, image_unref);
        g_clear_pointer(&test->args[i].expected.atols, image_unref);
    }
}

void test_case_free(TestCase *test)
{
    forget_answers(test);
    for (guint i = 0; i < test->count; i++)
        g_clear_pointer(&test->args[i].input, image_unref);
    g_free(test);
}

bool test_case_load(const TestCase *test, Buffers *buffers, GError **error)
{
    for (guint i = 0; i < test->count; i++) {
        const LaunchArg *arg = buffers->args->pdata[i];
        Image *input = test->args[i].input;
        if (input ? !buffers_load(buffers, i, input, error)
                  : !buffers_fill(buffers, i, verify_poison(arg->type, test->set), error))
            return false;
    }
    return true;
}

/* Returns the addresses that a Python function or a file writes to. `buffers` are on the host. */
static void **host_arrays(Buffers *buffers)
{
    void **arrays = g_new0(void *, buffers->args->len);
    for (guint i = 0; i < buffers->args->len; i++)
        arrays[i] = (void *)buffers_read(buffers, i, NULL);
    buffers_mark_changed(buffers);
    return arrays;
}

static bool read_stored(const Launch *launch, void *const *arrays, GError **error)
{
    const char *path = launch->reference->binary;
    guint outputs = 0;
    for (guint i = 0; i < launch->args->len; i++)
        outputs += is_output(arg_at(launch, i));
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        if (!is_output(arg))
            continue;
        size_t count;
        g_autofree void *array = npz_read(path, arg->name, outputs == 1, arg->type, &count, error);
        if (!array)
            return false;
        if (count != (size_t)arg->count)
            return fail_input(error,
                              "the size of %s is %" PRId64 ", but %s has %zu elements for it",
                              arg->name, arg->count, path, count);
        memcpy(arrays[i], array, launch_arg_bytes(arg));
    }
    return true;
}

static bool call_reference(const Launch *launch, Buffers *buffers, GError **error)
{
    if (launch->reference_kind == REFERENCE_PYTHON || launch->reference_kind == REFERENCE_STORED) {
        g_autofree void **arrays = host_arrays(buffers);
        return launch->reference_kind == REFERENCE_PYTHON ? functions_answer(launch, arrays, error)
                                                          : read_stored(launch, arrays, error);
    }
    g_autoptr(Workspace) workspace = workspace_new(buffers, launch->reference, error);
    void *module = workspace ? workspace_load(workspace, error) : NULL;
    if (!module)
        return false;
    double ms;
    bool is_done = buffers_write_symbols(buffers, module, error) &&
                   workspace_prepare(workspace, true, error) &&
                   workspace_launch(workspace, module, 1, &ms, error) &&
                   workspace_check_margins(workspace, error);
    buffers->backend->unload(module);
    return is_done;
}

/* `usual_seconds` is 0 for the usual set. The alarm ends the worker, and the engine then tells the
 * next one to drop the set. */
static bool run_reference(const Launch *launch, Buffers *buffers, const TestCase *test,
                          double usual_seconds, GError **error)
{
    int id = input_set_id(test->set);
    if (launch->faulty_sets >> id & 1)
        return fail_work(error, "%s", launch->fault);
    if (!test_case_load(test, buffers, error))
        return false;
    reference_on_set(id);
    if (usual_seconds > 0)
        alarm(PATIENCE_SECONDS + (unsigned)(PATIENCE_FACTOR * usual_seconds));
    bool is_done = call_reference(launch, buffers, error);
    alarm(0);
    if (is_done || (buffers->backend->is_usable() && !buffers_may_be_corrupt()))
        reference_on_set(-1);
    return is_done;
}

static bool keep_outputs(const Launch *launch, Buffers *buffers, TestCase *test, GError **error)
{
    for (guint i = 0; i < test->count; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        CaseArg *kept = &test->args[i];
        if (arg->role == ROLE_IN) {
            if (!buffers_confirm(buffers, i, error))
                return false;
            kept->findings.is_changed = !buffers->operands[i].is_current;
        }
        if (!is_output(arg))
            continue;
        const Operand *operand = &buffers->operands[i];
        g_autofree void *elements = host_allocate(operand->bytes, error);
        if (!elements || !buffers->backend->read(operand->allocation, operand->front, elements,
                                                 operand->bytes, error))
            return false;
        kept->findings.survey = verify_survey(arg, elements, verify_poison(arg->type, test->set));
        kept->expected.elements =
            image_new(g_bytes_new_take(g_steal_pointer(&elements), operand->bytes));
    }
    return true;
}

static TestCase *disturb_case(const Launch *launch, const TestCase *usual, int round, float share,
                              GError **error)
{
    InputSet set = {SET_DISTURBED, usual->set.positive};
    g_autoptr(TestCase) test = allocate_case(set, usual->count);
    for (guint i = 0; i < test->count; i++) {
        Image *input = usual->args[i].input;
        if (!input)
            continue;
        test->args[i].input =
            inputs_can_disturb(arg_at(launch, i))
                ? image_new(inputs_disturb(launch, i, input->bytes, round, share, error))
                : image_ref(input);
        if (!test->args[i].input)
            return NULL;
    }
    return g_steal_pointer(&test);
}

/* If the reference fails on disturbed inputs, the outputs' own sizes serve as the scales. */
static void measure_scales(const Launch *launch, Buffers *buffers, const TestCase *usual,
                           TermScales **scales)
{
    float share;
    int rounds = tolerance_count_disturbances(launch, &share);
    for (int round = 0; round < rounds; round++) {
        g_autoptr(TestCase) test = disturb_case(launch, usual, round, share, NULL);
        if (!test || !run_reference(launch, buffers, test, usual->args[0].findings.seconds, NULL))
            return;
        for (guint i = 0; i < test->count; i++) {
            const void *output = scales[i] ? buffers_read(buffers, i, NULL) : NULL;
            if (output)
                term_scales_add(scales[i], output, share);
        }
    }
}

static void set_usual_tolerances(const Launch *launch, Buffers *buffers, TestCase *test)
{
    g_autofree TermScales **scales = g_new0(TermScales *, test->count);
    for (guint i = 0; i < test->count; i++) {
        if (test->args[i].expected.elements)
            scales[i] =
                term_scales_new(arg_at(launch, i), image_data(test->args[i].expected.elements));
    }
    measure_scales(launch, buffers, test, scales);
    for (guint i = 0; i < test->count; i++) {
        CaseArg *kept = &test->args[i];
        const void *before = kept->input ? image_data(kept->input) : NULL;
        if (scales[i])
            kept->findings.scale = tolerance_for_usual(launch, scales[i], before, &kept->expected);
        g_clear_pointer(&scales[i], term_scales_free);
    }
}

static void set_other_tolerances(const Launch *launch, TestCase *test, const TestCase *usual)
{
    for (guint i = 0; i < test->count; i++) {
        CaseArg *kept = &test->args[i];
        if (kept->expected.elements)
            kept->findings.scale =
                tolerance_for_other(launch, arg_at(launch, i), test->set.kind,
                                    image_data(usual->args[i].expected.elements),
                                    usual->args[i].findings.scale, &kept->expected);
    }
}

static bool runs_on_device(const Launch *launch)
{
    return launch->reference_kind == REFERENCE_CONFIG || launch->reference_kind == REFERENCE_DEVICE;
}

static bool compute(const Launch *launch, Buffers *own, TestCase *test, const TestCase *usual,
                    GError **error)
{
    bool is_elsewhere = !runs_on_device(launch) && !own->backend->is_host;
    g_autoptr(Buffers) host = is_elsewhere ? buffers_new(&backend_cpu, launch->args, error) : NULL;
    Buffers *buffers = is_elsewhere ? host : own;
    double started = clock_now();
    if (!buffers ||
        !run_reference(launch, buffers, test, usual ? usual->args[0].findings.seconds : 0, error))
        return false;
    double seconds = clock_now() - started;
    for (guint i = 0; i < test->count; i++)
        test->args[i].findings.seconds = seconds;
    if (!keep_outputs(launch, buffers, test, error))
        return false;
    if (usual)
        set_other_tolerances(launch, test, usual);
    else
        set_usual_tolerances(launch, buffers, test);
    bool is_sound = buffers->backend->is_usable() && !buffers_may_be_corrupt();
    return is_sound || fail_work(error, "it left the device unusable");
}

static uint64_t record_key(uint64_t key, guint index, RecordPart part)
{
    return hash_mix(hash_mix(key, index), part);
}

static void store(uint64_t key, TestCase *test)
{
    for (guint i = 0; i < test->count; i++) {
        CaseArg *kept = &test->args[i];
        kept->findings.rtol = kept->expected.rtol;
        kept->findings.outliers = kept->expected.outliers;
        g_autoptr(GBytes) findings = g_bytes_new(&kept->findings, sizeof kept->findings);
        answers_put(record_key(key, i, PART_FINDINGS), findings);
        if (!kept->expected.elements)
            continue;
        answers_put(record_key(key, i, PART_ELEMENTS), kept->expected.elements->bytes);
        answers_put(record_key(key, i, PART_ATOLS), kept->expected.atols->bytes);
    }
}

static bool recall(const Launch *launch, uint64_t key, TestCase *test)
{
    for (guint i = 0; i < test->count; i++) {
        CaseArg *kept = &test->args[i];
        g_autoptr(GBytes) findings = answers_get(record_key(key, i, PART_FINDINGS));
        if (!findings)
            return false;
        memcpy(&kept->findings, g_bytes_get_data(findings, NULL), sizeof kept->findings);
        if (!is_output(arg_at(launch, i)))
            continue;
        kept->expected = (Expected){
            .elements = image_new(answers_get(record_key(key, i, PART_ELEMENTS))),
            .atols = image_new(answers_get(record_key(key, i, PART_ATOLS))),
            .rtol = kept->findings.rtol,
            .outliers = kept->findings.outliers,
        };
        if (!kept->expected.elements || !kept->expected.atols)
            return false;
    }
    return true;
}

/* The user's function may give each worker other values, so those are part of the key. */
static uint64_t case_key(const Launch *launch, const TestCase *test)
{
    uint64_t key = hash_mix(launch->problem, input_set_id(test->set));
    for (guint i = 0; i < test->count; i++) {
        if (arg_at(launch, i)->fill == FILL_GIVEN)
            key = hash_mix(key, g_bytes_hash(test->args[i].input->bytes));
    }
    return key;
}

bool reference_answer(const Launch *launch, Buffers *buffers, TestCase *test, const TestCase *usual,
                      GError **error)
{
    uint64_t key = case_key(launch, test);
    backend_on_stage(STAGE_REFERENCE);
    answers_open(launch->answers);
    answers_lock(key);
    bool is_known = recall(launch, key, test);
    if (!is_known) {
        forget_answers(test);
        if ((is_known = compute(launch, buffers, test, usual, error)))
            store(key, test);
    }
    answers_unlock(key);
    backend_on_stage(STAGE_KERNEL);
    for (guint i = 0; i < test->count; i++) {
        Expected *expected = &test->args[i].expected;
        expected->poison = verify_poison(arg_at(launch, i)->type, test->set);
        expected->is_lenient = usual != NULL;
        expected->off_by_one = tolerance_off_by_one(
            launch, arg_at(launch, i), (usual ? usual : test)->args[i].findings.survey);
    }
    return is_known || fail_within(error, REFERENCE_FAILED);
}
