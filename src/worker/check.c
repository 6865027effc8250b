#include "worker/check.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/words.h"
#include "worker/dtype.h"
#include "worker/functions.h"
#include "worker/packed.h"

static const double CHEAP_LAUNCH_MS = 100;
/* A reference that is slower than this runs only on the cases that catch the most. */
static const double SLOW_REFERENCE_SECONDS = 5;

/* An output that was wrong, with which the later wrong ones are compared. */
typedef struct {
    Image *elements; /* or NULL */
    SetKind kind;
    guint index;
    int configs; /* that have given it */
} Dissent;

struct Problem {
    Buffers *buffers;
    double bytes; /* of the arrays */
    TestCase *cases[SET_COUNT];
    GError *error; /* why there is no usual case; or NULL */
    bool is_dropped[SET_COUNT];
    bool is_confirmed[SET_COUNT]; /* some config, other than the reference, has passed the case */
    Dissent dissent;
    const char *unchecked;
};

static const LaunchArg *arg_at(const Launch *launch, guint index)
{
    return launch->args->pdata[index];
}

static double array_bytes(const Launch *launch)
{
    double bytes = 0;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        bytes += arg->is_array ? (double)arg->count * (double)dtype_size(arg->type) : 0;
    }
    return bytes;
}

double problem_estimate_bytes(const Launch *launch)
{
    double bytes = array_bytes(launch);
    if (!launch->reference)
        return 2 * bytes;
    return bytes * (bytes <= SMALL_PROBLEM_BYTES ? 3 + SET_COUNT : 4);
}

Problem *problem_new(const Backend *backend, const Launch *launch, const char *unchecked,
                     GError **error)
{
    Problem problem = {buffers_new(backend, launch->args, error), .bytes = array_bytes(launch),
                       .unchecked = unchecked};
    return problem.buffers ? g_memdup2(&problem, sizeof problem) : NULL;
}

void problem_free(Problem *problem)
{
    buffers_free(problem->buffers);
    for (SetKind kind = 0; kind < SET_COUNT; kind++)
        g_clear_pointer(&problem->cases[kind], test_case_free);
    g_clear_pointer(&problem->dissent.elements, image_unref);
    g_clear_error(&problem->error);
    g_free(problem);
}

Buffers *problem_buffers(const Problem *problem)
{
    return problem->buffers;
}

/* Adds up the surveys of the outputs. */
static Survey total_survey(const TestCase *test)
{
    Survey total = {0};
    for (guint i = 0; i < test->count; i++) {
        total.not_numbers += test->args[i].findings.survey.not_numbers;
        total.not_finite += test->args[i].findings.survey.not_finite;
    }
    return total;
}

static bool check_outputs_written(const Launch *launch, const TestCase *test, GError **error)
{
    for (guint i = 0; i < test->count; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        if (arg->role == ROLE_OUT && arg->count && !test->args[i].findings.survey.is_written)
            return fail_work(error,
                             REFERENCE_FAILED ": it never sets %s (an array that is added to "
                                              "needs `role: inout`)",
                             arg->name);
    }
    return true;
}

static TestCase *make_case(const Check *check, InputSet set, GError **error)
{
    const Launch *launch = check->launch;
    Problem *problem = check->problem;
    const TestCase *usual = set.kind == SET_USUAL ? NULL : problem->cases[SET_USUAL];
    g_autoptr(TestCase) test = test_case_new(launch, set, usual, error);
    if (!test || !launch->reference)
        return g_steal_pointer(&test);
    bool is_made = reference_answer(launch, problem->buffers, test, usual, error) &&
                   (usual || check_outputs_written(launch, test, error));
    return is_made ? g_steal_pointer(&test) : NULL;
}

/* After such an error, no other inputs are worth trying in this worker. */
static bool is_final(const Check *check, const GError *error)
{
    return g_error_matches(error, BACKEND_ERROR, BACKEND_FATAL) || buffers_may_be_corrupt() ||
           !check->problem->buffers->backend->is_usable();
}

/* The usual inputs have either sign, unless the reference does better on positive ones. */
static TestCase *make_usual_case(const Check *check, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(TestCase) test = make_case(check, (InputSet){SET_USUAL, false}, &failure);
    bool suits = test ? !total_survey(test).not_numbers : is_final(check, failure);
    if (!suits && check->launch->reference && inputs_count_free_floats(check->launch)) {
        g_autoptr(TestCase) positive = make_case(check, (InputSet){SET_USUAL, true}, NULL);
        if (positive &&
            (!test || total_survey(positive).not_numbers < total_survey(test).not_numbers))
            return g_steal_pointer(&positive);
    }
    if (!test)
        g_propagate_error(error, g_steal_pointer(&failure));
    return g_steal_pointer(&test);
}

/* Tells whether each integer is exactly the usual one times `factor`, and not all are zero. */
static bool is_multiple(const LaunchArg *arg, const void *usual, const void *now, int64_t factor)
{
    bool has_nonzero = false;
    for (size_t i = 0; i < (size_t)arg->count; i++) {
        int64_t before = (int64_t)dtype_array_get_bits(arg->type, usual, i), product;
        if (__builtin_mul_overflow(before, factor, &product) ||
            product != (int64_t)dtype_array_get_bits(arg->type, now, i))
            return false;
        has_nonzero |= before != 0;
    }
    return has_nonzero;
}

/* Outputs that grow with the inputs, or with their square, show that the reference took no input
 * as an index and did not overflow. */
static bool grows_with_inputs(const Check *check, const TestCase *test, int64_t factor)
{
    int64_t square;
    bool has_square = !__builtin_mul_overflow(factor, factor, &square);
    for (guint i = 0; i < test->count; i++) {
        if (!test->args[i].expected.elements)
            continue;
        const LaunchArg *arg = arg_at(check->launch, i);
        const void *usual = image_data(check->problem->cases[SET_USUAL]->args[i].expected.elements);
        const void *now = image_data(test->args[i].expected.elements);
        if (!is_multiple(arg, usual, now, factor) &&
            !(has_square && is_multiple(arg, usual, now, square)))
            return false;
    }
    return true;
}

/* Most sets only excuse the elements on which the reference is not finite. These must be finite
 * throughout: an overflow or a negative index spoils other elements too, and a `check` function
 * excuses nothing. */
static bool is_out_of_domain(const Check *check, const TestCase *test)
{
    SetKind kind = test->set.kind;
    int64_t factor = inputs_integer_factor(check->launch, kind);
    if (factor)
        return !grows_with_inputs(check, test, factor);
    if (kind != SET_LARGE && kind != SET_SIGNED && kind != SET_NEGATIVE_INTEGERS &&
        kind != SET_PACKED && !check->launch->check)
        return false;
    Survey usual = total_survey(check->problem->cases[SET_USUAL]);
    return total_survey(test).not_finite > usual.not_finite;
}

/* Returns NULL with no error unless the reference shows that the integers are packed fields. A
 * reference that fails on negative ones has shown that they are not. */
static TestCase *make_packed_case(const Check *check, InputSet set, GError **error)
{
    const Problem *problem = check->problem;
    if (problem->is_dropped[SET_SIGNED])
        return NULL;
    g_autoptr(TestCase) usual_with_bit =
        make_case(check, (InputSet){SET_PROBE_USUAL_WITH_BIT, set.positive}, error);
    g_autoptr(TestCase) ones =
        usual_with_bit ? make_case(check, (InputSet){SET_PROBE_ONES, set.positive}, error) : NULL;
    g_autoptr(TestCase) ones_with_bit =
        ones ? make_case(check, (InputSet){SET_PROBE_ONES_WITH_BIT, set.positive}, error) : NULL;
    bool is_packed = ones_with_bit && packed_is_shown(check->launch, problem->cases[SET_USUAL],
                                                      usual_with_bit, ones, ones_with_bit);
    return is_packed ? make_case(check, set, error) : NULL;
}

/* Returns false only if the worker cannot go on. A set that the reference fails on is dropped. */
static bool make_other_case(const Check *check, InputSet set, GError **error)
{
    Problem *problem = check->problem;
    g_autoptr(GError) failure = NULL;
    /* Integers that may be indices must never be large, even for the reference. */
    if (inputs_integer_factor(check->launch, set.kind) && problem->is_dropped[SET_SPREAD]) {
        problem->is_dropped[set.kind] = true;
        return true;
    }
    g_autoptr(TestCase) test = set.kind == SET_PACKED ? make_packed_case(check, set, &failure)
                                                      : make_case(check, set, &failure);
    if (failure && is_final(check, failure) &&
        !g_error_matches(failure, BACKEND_ERROR, BACKEND_FATAL)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    problem->is_dropped[set.kind] = !test || is_out_of_domain(check, test);
    if (!problem->is_dropped[set.kind])
        problem->cases[set.kind] = g_steal_pointer(&test);
    return true;
}

static bool load_case(const Check *check, const TestCase *test, GError **error)
{
    Buffers *buffers = check->problem->buffers;
    return test_case_load(test, buffers, error) &&
           workspace_prepare(check->workspace, true, error) &&
           buffers_write_symbols(buffers, check->module, error);
}

bool check_begin(Check *check, GError **error)
{
    Problem *problem = check->problem;
    if (!problem->cases[SET_USUAL] && !problem->error)
        problem->cases[SET_USUAL] = make_usual_case(check, &problem->error);
    if (problem->error) {
        g_propagate_error(error, g_error_copy(problem->error));
        return false;
    }
    return load_case(check, problem->cases[SET_USUAL], error);
}

static bool is_restored(const Check *check, guint index)
{
    const CaseArg *kept = &check->problem->cases[SET_USUAL]->args[index];
    return kept->input &&
           (arg_at(check->launch, index)->role != ROLE_IN || kept->findings.is_changed);
}

bool check_restores(const Check *check)
{
    for (guint i = 0; i < check->launch->args->len; i++) {
        if (is_restored(check, i))
            return true;
    }
    return workspace_restores(check->workspace);
}

/* The `in` arrays are left as they are, so that a change to them is still there to be found. */
bool check_prepare(Check *check, bool poisons, GError **error)
{
    const TestCase *test = check->problem->cases[SET_USUAL];
    Buffers *buffers = check->problem->buffers;
    for (guint i = 0; i < test->count; i++) {
        const LaunchArg *arg = arg_at(check->launch, i);
        const CaseArg *kept = &test->args[i];
        if (is_restored(check, i) && !buffers_load(buffers, i, kept->input, error))
            return false;
        if (poisons && kept->expected.elements && arg->role == ROLE_OUT &&
            !buffers_fill(buffers, i, kept->expected.poison, error))
            return false;
    }
    return workspace_prepare(check->workspace, poisons, error);
}

bool check_launch(Check *check, int times, double *ms, GError **error)
{
    return workspace_launch(check->workspace, check->module, times, ms, error);
}

/* Tells whether a kernel that ignored its inputs could have failed on this output. One number that
 * is not zero counts, and so does one that is repeated but differs from the usual case's. */
static bool is_conclusive(const Check *check, const TestCase *test, guint index)
{
    const CaseArg *kept = &test->args[index];
    Survey survey = kept->findings.survey;
    Survey usual = check->problem->cases[SET_USUAL]->args[index].findings.survey;
    if (!survey.finite ||
        survey.not_numbers > survey.finite + survey.not_finite - survey.not_numbers)
        return false;
    if (kept->input && g_bytes_equal(kept->input->bytes, kept->expected.elements->bytes))
        return false;
    double least = survey.least, most = survey.most;
    if (arg_at(check->launch, index)->count == 1) {
        least = MIN(least, 0);
        most = MAX(most, 0);
    }
    if (usual.finite) {
        least = MIN(least, usual.least);
        most = MAX(most, usual.most);
    }
    if (check->launch->check)
        return most > least;
    return most - least > kept->findings.scale.atol && kept->expected.rtol < 1;
}

static bool is_the_reference(const Launch *launch)
{
    return launch->reference_kind == REFERENCE_CONFIG &&
           g_strcmp0(launch->kernel.binary, launch->reference->binary) == 0;
}

/* Returns the number of earlier configs that gave the same wrong output, if none was right. */
static int count_agreeing(const Check *check, const TestCase *test, guint index, const void *got)
{
    Problem *problem = check->problem;
    Dissent *dissent = &problem->dissent;
    const LaunchArg *arg = arg_at(check->launch, index);
    Expected expected = test->args[index].expected;
    if (problem->is_confirmed[test->set.kind] || dissent->configs < 0)
        return 0;
    if (!dissent->elements) {
        Survey survey = verify_survey(arg, got, expected.poison);
        if (survey.finite >= test->args[index].findings.survey.finite)
            *dissent = (Dissent){image_new(g_bytes_new(got, launch_arg_bytes(arg))), test->set.kind,
                                 index, 1};
        else
            dissent->configs = -1;
        return 0;
    }
    expected.elements = dissent->elements;
    bool is_same_output = dissent->kind == test->set.kind && dissent->index == index;
    g_autofree char *mismatch =
        is_same_output ? verify_compare(arg, &expected, got, &(double){0}) : NULL;
    if (is_same_output && !mismatch)
        return dissent->configs++;
    dissent->configs = -1;
    return 0;
}

/* Zeros are all tied, and right kernels may break a tie in different ways. So the integer outputs,
 * which may be indices, are not compared on the sparse sets. */
static bool is_compared(const Launch *launch, const LaunchArg *arg, SetKind kind)
{
    bool has_ties = kind == SET_ENDS || kind == SET_SPARSE ||
                    (kind == SET_LARGE && !inputs_integer_factor(launch, kind));
    return is_output(arg) && (dtype_is_float(arg->type) || !has_ties);
}

/* The device passes an output that is plainly right. Any other is read, and judged here. */
static bool compare_output(Check *check, const TestCase *test, guint index, double *max_error,
                           GError **error)
{
    Buffers *buffers = check->problem->buffers;
    const LaunchArg *arg = arg_at(check->launch, index);
    const Expected *expected = &test->args[index].expected;
    if (buffers->operands[index].is_remote) {
        DeviceDifferences found;
        Image *atols = dtype_is_float(arg->type) ? expected->atols : NULL;
        if (!buffers_compare(buffers, index, expected->elements, atols, expected->rtol, &found,
                             error))
            return false;
        double excused = atols ? expected->outliers * (double)arg->count : 0;
        if (!found.not_finite && (double)found.suspects <= excused) {
            *max_error = MAX(*max_error, found.max_error);
            return true;
        }
    }
    const void *got = buffers_read(buffers, index, error);
    if (!got)
        return false;
    g_autofree char *mismatch = verify_compare(arg, expected, got, max_error);
    if (!mismatch)
        return true;
    int agreeing = count_agreeing(check, test, index, got);
    return fail_backend(error, BACKEND_WRONG, "%s%s", mismatch,
                        agreeing ? "; " REFERENCE_DOUBT : "");
}

static bool ask_judge(Check *check, const TestCase *test, double *max_error, GError **error)
{
    g_autofree const void **got = g_new0(const void *, test->count);
    g_autofree const void **want = g_new0(const void *, test->count);
    g_autofree const void **inputs = g_new0(const void *, test->count);
    for (guint i = 0; i < test->count; i++) {
        const Expected *expected = &test->args[i].expected;
        inputs[i] = test->args[i].input ? image_data(test->args[i].input) : NULL;
        if (!expected->elements)
            continue;
        want[i] = image_data(expected->elements);
        if (!(got[i] = buffers_read(check->problem->buffers, i, error)))
            return false;
        g_free(verify_compare(arg_at(check->launch, i), expected, got[i], max_error));
    }
    g_autofree char *mismatch = NULL;
    return functions_judge(check->launch, got, want, inputs, &mismatch, error) &&
           (!mismatch || fail_backend(error, BACKEND_WRONG, "%s", mismatch));
}

static bool compare_outputs(Check *check, const TestCase *test, GError **error)
{
    const Launch *launch = check->launch;
    double max_error = 0;
    if (launch->check && !ask_judge(check, test, &max_error, error))
        return false;
    for (guint i = 0; i < test->count; i++) {
        if (!is_compared(launch, arg_at(launch, i), test->set.kind))
            continue;
        if (!launch->check && !compare_output(check, test, i, &max_error, error))
            return false;
        check->is_conclusive = check->is_conclusive || is_conclusive(check, test, i);
    }
    if (test->set.kind == SET_USUAL)
        check->max_error = MAX(check->max_error, max_error);
    check->problem->is_confirmed[test->set.kind] |= !is_the_reference(launch);
    return true;
}

static bool has_outputs(const Launch *launch)
{
    for (guint i = 0; i < launch->args->len; i++) {
        if (is_output(arg_at(launch, i)))
            return true;
    }
    return false;
}

/* An array that the reference changes too is a workspace. A spec that names no output has not said
 * which arrays are only read. */
static bool compare_inputs(const Check *check, const TestCase *test, GError **error)
{
    Buffers *buffers = check->problem->buffers;
    const TestCase *usual = check->problem->cases[SET_USUAL];
    if (!has_outputs(check->launch))
        return true;
    for (guint i = 0; i < test->count; i++) {
        const LaunchArg *arg = arg_at(check->launch, i);
        if (arg->role != ROLE_IN || test->args[i].findings.is_changed ||
            usual->args[i].findings.is_changed)
            continue;
        if (!buffers_confirm(buffers, i, error))
            return false;
        if (buffers->operands[i].is_current)
            continue;
        const void *now = buffers_read(buffers, i, error);
        if (!now)
            return false;
        g_autofree char *change = verify_describe_change(arg, image_data(test->args[i].input), now);
        return fail_backend(error, BACKEND_WRONG, "%s", change);
    }
    return true;
}

static bool check_case(Check *check, const TestCase *test, GError **error)
{
    return workspace_check_margins(check->workspace, error) &&
           (!check->launch->reference || compare_outputs(check, test, error)) &&
           compare_inputs(check, test, error);
}

bool check_results(Check *check, GError **error)
{
    return check_case(check, check->problem->cases[SET_USUAL], error);
}

static bool try_case(Check *check, InputSet set, GError **error)
{
    Problem *problem = check->problem;
    if (!problem->cases[set.kind] && !problem->is_dropped[set.kind] &&
        !make_other_case(check, set, error))
        return false;
    const TestCase *test = problem->cases[set.kind];
    if (!test)
        return true;
    double ms;
    backend_on_stage(STAGE_KERNEL);
    bool passes = load_case(check, test, error) && check_launch(check, 1, &ms, error) &&
                  check_case(check, test, error);
    if (problem->bytes > SMALL_PROBLEM_BYTES)
        g_clear_pointer(&problem->cases[set.kind], test_case_free);
    return passes || fail_within(error, "%s", input_set_describe(set));
}

bool check_other_cases(Check *check, GError **error)
{
    const TestCase *usual = check->problem->cases[SET_USUAL];
    if (!check->launch->reference || !usual->count)
        return true;
    bool is_slow = usual->args[0].findings.seconds > SLOW_REFERENCE_SECONDS;
    for (SetKind kind = SET_USUAL + 1; kind < SET_COUNT; kind++) {
        InputSet set = {kind, usual->set.positive};
        if (!input_set_applies(check->launch, set))
            continue;
        if (is_slow && kind > SET_REDRAWN)
            check->is_abridged = true;
        else if (!try_case(check, set, error))
            return false;
    }
    return true;
}

bool check_is_cheap(const Check *check, double ms)
{
    return check->problem->bytes <= SMALL_PROBLEM_BYTES && ms <= CHEAP_LAUNCH_MS;
}

static bool has_new_values(const Check *check)
{
    bool positive = check->problem->cases[SET_USUAL]->set.positive;
    for (SetKind kind = SET_USUAL + 1; kind < SET_COUNT; kind++) {
        if (input_set_applies(check->launch, (InputSet){kind, positive}) &&
            !check->problem->is_dropped[kind])
            return true;
    }
    return false;
}

char *check_list_omissions(const Check *check)
{
    g_autoptr(GPtrArray) omissions = words_new();
    if (check->launch->reference && !has_new_values(check))
        words_add(omissions, "new values");
    if (check->is_abridged)
        words_add(omissions, "some input sets");
    if (!check->problem->buffers->backend->view)
        words_add(omissions, "margins");
    words_add(omissions, check->problem->unchecked);
    return omissions->len ? g_strjoinv(", ", (char **)words_lend(omissions)) : NULL;
}
