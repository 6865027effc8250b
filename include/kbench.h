/* kbench.h: the benchmark's side of kbench, for C99 and later, C++ and CUDA. Nothing to link.
 *
 *     #include <kbench.h>
 *
 *     int main(int argc, char **argv)
 *     {
 *         KBench *bench = kbench_start(argc, argv);
 *         Job job = make_job(kbench_int(bench, "M", 256));
 *         kbench_time(bench, "gemm", multiply, &job);
 *         if (!is_right(&job))
 *             kbench_fail("wrong answer");
 *         return kbench_finish(bench);
 *     }
 *
 * Any error prints a message and exits with status 1, and no result is written. Numbers are read
 * and written the same in every locale. One thread at a time may use a KBench. Names that end in
 * an underscore are private.
 */
#ifndef KBENCH_H_INCLUDED_
#define KBENCH_H_INCLUDED_

#include <errno.h>
#include <float.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __GNUC__
#define KBENCH_ATTRIBUTE_(list) __attribute__(list)
#else
#define KBENCH_ATTRIBUTE_(list)
#endif

typedef struct {
    char *name;
    long long calls;
    double *samples_ms;
    size_t sample_count;
    double *metrics; /* by column; one that is not finite, or past the end, is missing */
    size_t metric_count;
} KBenchRow_;

/* The first fields steer kbench_time and may be set at any time. These flags win over them:
 *
 *     --bench-num-warmup-iters=N   N calls to warm up, in place of warmup_secs
 *     --bench-min-runtime-secs=S   min_secs
 *     --bench-max-runtime-secs=S   max_secs
 *     --bench-max-batch-size=N     max_batch
 *     --bench-max-iters=N          at most N calls in the samples; 0 is for profilers: the
 *                                  function is called exactly once, with no warm-up
 */
typedef struct {
    /* Optional: waits for work that the function only queued, as cudaDeviceSynchronize does.
     * Called before and after each batch; the wait after it is timed. */
    void (*sync)(void);
    double warmup_secs;  /* 0.05; there is always one call */
    double min_secs;     /* 0.1: sample for this long, and take min_samples, ... */
    size_t min_samples;  /* 10 */
    double max_secs;     /* 2: ... but stop after this long, or after 1000 more samples */
    long long max_batch; /* the most calls in a sample; no limit */

    int argc_;
    char **argv_;
    char *input_;
    KBenchRow_ *rows_;
    size_t row_count_;
    char **columns_;
    size_t column_count_;
} KBench;

/* `argv` must outlive the result. Arguments that nothing asks for are ignored. */
static inline KBench *kbench_start(int argc, char **argv);

/* These return the value of the last --NAME=VALUE, or `fallback` if there is none. A bad value is
 * an error. A boolean is true or false in any case, 1 or 0, or a bare --NAME. */
static inline long long kbench_int(const KBench *bench, const char *name, long long fallback);
static inline double kbench_double(const KBench *bench, const char *name, double fallback);
static inline bool kbench_bool(const KBench *bench, const char *name, bool fallback);
static inline const char *kbench_text(const KBench *bench, const char *name, const char *fallback);

/* Warms up, samples function(context) and adds a result. Short calls are timed in batches, whose
 * mean is one sample. Returns the median, in ms a call. C++ may pass a lambda and no context. */
static inline double kbench_time(KBench *bench, const char *name, void (*function)(void *),
                                 void *context);

/* Adds a result that was timed elsewhere, such as by device events. Returns the median. */
static inline double kbench_report(KBench *bench, const char *name, const double *samples_ms,
                                   size_t count);

/* Gives the latest result a metric, such as "DataMovement (GB/s)". */
static inline void kbench_metric(KBench *bench, const char *name, double value);

/* Names the input of the results that follow, when one execution measures several; kbench ranks
 * each input apart. NULL is none. */
static inline void kbench_input(KBench *bench, const char *id);

/* Writes the results as CSV to the FILE of `-o FILE`, or else to standard output, frees `bench`
 * and returns 0. With several Open MPI ranks, rank 1 writes output_1.csv for output.csv. */
static inline int kbench_finish(KBench *bench);

/* Prints a line as printf would, on standard error, and exits with status 1. */
KBENCH_ATTRIBUTE_((noreturn, format(printf, 1, 2)))
static inline void kbench_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(1);
}

/* The rest is implementation. */

static inline void *kbench_resize_(void *memory, size_t count, size_t size)
{
    void *resized = realloc(memory, count * size);
    if (!resized)
        kbench_fail("out of memory");
    return resized;
}

/* Joins the first `length` bytes of `head`, `middle` and `tail` into a new string. */
static inline char *kbench_join_(const char *head, size_t length, const char *middle,
                                 const char *tail)
{
    size_t size = length + strlen(middle) + strlen(tail) + 1;
    char *text = (char *)kbench_resize_(NULL, size, 1);
    snprintf(text, size, "%.*s%s%s", (int)length, head, middle, tail);
    return text;
}

static inline char *kbench_copy_(const char *text)
{
    return kbench_join_(text, strlen(text), "", "");
}

static inline bool kbench_is_finite_(double value)
{
    /* This tests the bits, since -ffast-math assumes that every number is finite. */
    unsigned long long bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 52 & 0x7ff) != 0x7ff;
}

static inline KBench *kbench_start(int argc, char **argv)
{
    KBench *bench = (KBench *)kbench_resize_(NULL, 1, sizeof(KBench));
    memset(bench, 0, sizeof *bench);
    bench->warmup_secs = 0.05;
    bench->min_secs = 0.1;
    bench->min_samples = 10;
    bench->max_secs = 2;
    bench->max_batch = LLONG_MAX;
    bench->argc_ = argc;
    bench->argv_ = argv;
    return bench;
}

/* Returns what follows the name in its last argument, "=VALUE" or "", or NULL if there is none. */
static inline const char *kbench_find_(const KBench *bench, const char *name)
{
    size_t length = strlen(name);
    for (int i = bench->argc_ - 1; i > 0; i--) {
        const char *word = bench->argv_[i];
        if (strncmp(word, "--", 2) == 0 && strncmp(word + 2, name, length) == 0 &&
            (word[2 + length] == '=' || word[2 + length] == '\0'))
            return word + 2 + length;
    }
    return NULL;
}

static inline const char *kbench_text(const KBench *bench, const char *name, const char *fallback)
{
    const char *rest = kbench_find_(bench, name);
    if (rest && !*rest)
        kbench_fail("--%s needs a value: write --%s=VALUE", name, name);
    return rest ? rest + 1 : fallback;
}

static inline long long kbench_int(const KBench *bench, const char *name, long long fallback)
{
    const char *text = kbench_text(bench, name, NULL);
    if (!text)
        return fallback;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || errno)
        kbench_fail("--%s=%s: not a 64-bit integer", name, text);
    return value;
}

/* Copies a number, with its full stop replaced by the decimal point of the current locale. */
static inline char *kbench_localize_(const char *text)
{
    const char *stop = strchr(text, '.');
    if (!stop)
        return kbench_copy_(text);
    char half[32];
    snprintf(half, sizeof half, "%.1f", 0.5);
    half[strlen(half) - 1] = '\0';
    return kbench_join_(text, (size_t)(stop - text), half + 1, stop + 1);
}

static inline double kbench_double(const KBench *bench, const char *name, double fallback)
{
    const char *text = kbench_text(bench, name, NULL);
    if (!text)
        return fallback;
    char *local = kbench_localize_(text);
    char *end;
    double value = strtod(local, &end);
    bool whole = end != local && !*end && !text[strspn(text, "0123456789+-.eE")];
    free(local);
    if (!whole || !kbench_is_finite_(value))
        kbench_fail("--%s=%s: not a finite number", name, text);
    return value;
}

/* `word` is in lower case. */
static inline bool kbench_is_word_(const char *text, const char *word)
{
    for (; *word; text++, word++)
        if ((*text | 0x20) != *word)
            return false;
    return !*text;
}

static inline bool kbench_bool(const KBench *bench, const char *name, bool fallback)
{
    const char *rest = kbench_find_(bench, name);
    if (!rest)
        return fallback;
    if (!*rest || strcmp(rest, "=1") == 0 || kbench_is_word_(rest, "=true"))
        return true;
    if (strcmp(rest, "=0") != 0 && !kbench_is_word_(rest, "=false"))
        kbench_fail("--%s%s: not true or false", name, rest);
    return false;
}

static inline void kbench_input(KBench *bench, const char *id)
{
    free(bench->input_);
    bench->input_ = id ? kbench_copy_(id) : NULL;
}

static inline KBenchRow_ *kbench_add_row_(KBench *bench, const char *name)
{
    const char *input = bench->input_;
    bench->rows_ =
        (KBenchRow_ *)kbench_resize_(bench->rows_, bench->row_count_ + 1, sizeof(KBenchRow_));
    KBenchRow_ *row = &bench->rows_[bench->row_count_++];
    memset(row, 0, sizeof *row);
    row->name = input ? kbench_join_(name, strlen(name), "/input_id:", input) : kbench_copy_(name);
    return row;
}

static inline void kbench_append_(double **values, size_t *count, double value)
{
    *values = (double *)kbench_resize_(*values, *count + 1, sizeof(double));
    (*values)[(*count)++] = value;
}

static inline int kbench_compare_(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static inline double kbench_median_(const KBenchRow_ *row)
{
    size_t count = row->sample_count;
    double *sorted = (double *)kbench_resize_(NULL, count, sizeof(double));
    memcpy(sorted, row->samples_ms, count * sizeof(double));
    qsort(sorted, count, sizeof(double), kbench_compare_);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    free(sorted);
    return median;
}

static inline double kbench_report(KBench *bench, const char *name, const double *samples_ms,
                                   size_t count)
{
    if (count == 0)
        kbench_fail("%s: no samples", name);
    KBenchRow_ *row = kbench_add_row_(bench, name);
    for (size_t i = 0; i < count; i++) {
        if (!kbench_is_finite_(samples_ms[i]) || samples_ms[i] <= 0)
            kbench_fail("%s: sample %zu is not a positive time", name, i);
        kbench_append_(&row->samples_ms, &row->sample_count, samples_ms[i]);
        row->calls++;
    }
    return kbench_median_(row);
}

static inline size_t kbench_column_(KBench *bench, const char *name)
{
    size_t count = bench->column_count_;
    for (size_t i = 0; i < count; i++)
        if (strcmp(bench->columns_[i], name) == 0)
            return i;
    bench->columns_ = (char **)kbench_resize_(bench->columns_, count + 1, sizeof(char *));
    bench->columns_[count] = kbench_copy_(name);
    return bench->column_count_++;
}

static inline void kbench_metric(KBench *bench, const char *name, double value)
{
    static const char *const taken[] = {"", "name", "met (ms)", "met (s)", "iters", "samples (ms)"};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        if (strcmp(name, taken[i]) == 0)
            kbench_fail("a metric cannot be named \"%s\"", name);
    if (bench->row_count_ == 0)
        kbench_fail("the metric %s has no result: call kbench_time or kbench_report first", name);

    KBenchRow_ *row = &bench->rows_[bench->row_count_ - 1];
    size_t column = kbench_column_(bench, name);
    while (row->metric_count <= column)
        kbench_append_(&row->metrics, &row->metric_count, strtod("nan", NULL));
    row->metrics[column] = value;
}

#if defined CLOCK_MONOTONIC
typedef struct timespec KBenchTime_;
#define KBENCH_READ_CLOCK_(now) clock_gettime(CLOCK_MONOTONIC, now)
#elif defined __linux__
/* Strict ISO modes hide the monotonic clock, and a header comes too late to ask for POSIX. */
typedef struct {
    long tv_sec, tv_nsec;
} KBenchTime_;
extern int kbench_clock_gettime_(int id, KBenchTime_ *now) __asm__("clock_gettime");
#define KBENCH_READ_CLOCK_(now) kbench_clock_gettime_(1, now)
#else
#error "kbench.h needs clock_gettime: compile with -D_POSIX_C_SOURCE=200809L"
#endif

static inline long long kbench_now_ns_(void)
{
    KBenchTime_ now;
    if (KBENCH_READ_CLOCK_(&now) != 0)
        kbench_fail("cannot read the clock: %s", strerror(errno));
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline double kbench_secs_since_(long long start_ns)
{
    return (double)(kbench_now_ns_() - start_ns) / 1e9;
}

/* The settings of one call of kbench_time, with the flags applied. */
typedef struct {
    void (*function)(void *);
    void *context;
    void (*sync)(void);
    long long warmup_calls, max_calls, max_batch;
    double warmup_secs, min_secs, max_secs;
    size_t min_samples;
} KBenchPlan_;

static inline void kbench_plan_(KBenchPlan_ *plan, const KBench *bench)
{
    plan->sync = bench->sync;
    plan->min_samples = bench->min_samples;
    plan->min_secs = kbench_double(bench, "bench-min-runtime-secs", bench->min_secs);
    plan->max_secs = kbench_double(bench, "bench-max-runtime-secs", bench->max_secs);
    plan->max_batch = kbench_int(bench, "bench-max-batch-size", bench->max_batch);
    plan->max_calls = kbench_int(bench, "bench-max-iters", LLONG_MAX);
    plan->warmup_calls = kbench_int(bench, "bench-num-warmup-iters", 1);
    plan->warmup_secs = kbench_find_(bench, "bench-num-warmup-iters") ? 0 : bench->warmup_secs;
    if (plan->min_secs < 0 || plan->max_secs < 0 || plan->max_batch < 0 || plan->max_calls < 0 ||
        plan->warmup_calls < 0)
        kbench_fail("a --bench- setting cannot be negative");

    if (plan->max_calls == 0) {
        plan->warmup_calls = 0;
        plan->warmup_secs = 0;
        plan->max_calls = 1;
    }
    if (plan->max_batch == 0) /* no limit, as in Mojo */
        plan->max_batch = LLONG_MAX;
    long long share = plan->max_calls / (long long)(plan->min_samples ? plan->min_samples : 1);
    if (plan->max_batch > share)
        plan->max_batch = share;
}

/* Returns the seconds that `calls` calls take. */
static inline double kbench_batch_(const KBenchPlan_ *plan, long long calls)
{
    /* The pointer is volatile, so that the compiler can neither merge the calls nor move them past
     * the clock. */
    void (*volatile function)(void *) = plan->function;
    if (plan->sync)
        plan->sync();
    long long start = kbench_now_ns_();
    for (long long i = 0; i < calls; i++)
        function(plan->context);
    if (plan->sync)
        plan->sync();
    return kbench_secs_since_(start);
}

/* A batch that was too short to time well is thrown away, with the samples before it: one
 * interruption must not pass for a slow function. */
static inline void kbench_sample_(const KBenchPlan_ *plan, KBenchRow_ *row)
{
    const double shortest_secs = plan->min_secs > 0.05 ? plan->min_secs / 100 : 0.0005;
    long long batch = 1;
    double total = 0;
    for (;;) {
        double secs = kbench_batch_(plan, batch);
        double enough = row->sample_count ? shortest_secs / 4 : shortest_secs;
        if (secs < enough && batch <= plan->max_batch / 2) {
            batch *= 2;
            row->sample_count = 0;
            row->calls = 0;
            total = 0;
            continue;
        }
        kbench_append_(&row->samples_ms, &row->sample_count, secs * 1e3 / (double)batch);
        row->calls += batch;
        total += secs;
        if ((total >= plan->min_secs && row->sample_count >= plan->min_samples) ||
            total >= plan->max_secs || batch > plan->max_calls - row->calls ||
            row->sample_count == 1000 + plan->min_samples)
            return;
    }
}

static inline double kbench_time(KBench *bench, const char *name, void (*function)(void *),
                                 void *context)
{
    KBenchPlan_ plan;
    kbench_plan_(&plan, bench);
    plan.function = function;
    plan.context = context;

    long long start = kbench_now_ns_();
    kbench_batch_(&plan, plan.warmup_calls);
    while (kbench_secs_since_(start) < plan.warmup_secs)
        kbench_batch_(&plan, 1);

    KBenchRow_ *row = kbench_add_row_(bench, name);
    kbench_sample_(&plan, row);
    return kbench_median_(row);
}

static inline void kbench_put_number_(FILE *file, char separator, double value)
{
    char text[64];
    snprintf(text, sizeof text, "%.*g", DBL_DIG, value);
    int whole = (int)strspn(text, "0123456789+-e");
    const char *fraction = text + whole + strcspn(text + whole, "0123456789");
    fprintf(file, "%c%.*s%s%s", separator, whole, text, *fraction ? "." : "", fraction);
}

static inline void kbench_put_quoted_(FILE *file, const char *text)
{
    fputc('"', file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

static inline void kbench_put_row_(FILE *file, const KBenchRow_ *row, size_t column_count)
{
    kbench_put_quoted_(file, row->name);
    kbench_put_number_(file, ',', kbench_median_(row));
    fprintf(file, ",%lld", row->calls);
    for (size_t i = 0; i < row->sample_count; i++)
        kbench_put_number_(file, i ? ' ' : ',', row->samples_ms[i]);
    for (size_t i = 0; i < column_count; i++) {
        if (i < row->metric_count && kbench_is_finite_(row->metrics[i]))
            kbench_put_number_(file, ',', row->metrics[i]);
        else
            fputs(",N/A", file);
    }
    fputc('\n', file);
}

static inline bool kbench_put_csv_(FILE *file, const KBench *bench)
{
    fputs("name,met (ms),iters,samples (ms)", file);
    for (size_t i = 0; i < bench->column_count_; i++) {
        fputc(',', file);
        if (strpbrk(bench->columns_[i], ",;\t\"\r\n"))
            kbench_put_quoted_(file, bench->columns_[i]);
        else
            fputs(bench->columns_[i], file);
    }
    fputc('\n', file);
    for (size_t i = 0; i < bench->row_count_; i++)
        kbench_put_row_(file, &bench->rows_[i], bench->column_count_);
    return fflush(file) == 0 && !ferror(file);
}

/* Returns this process's output file, or NULL for standard output. */
static inline char *kbench_output_path_(const KBench *bench)
{
    int at = bench->argc_ - 1;
    while (at > 0 && strcmp(bench->argv_[at], "-o") != 0)
        at--;
    if (at <= 0)
        return NULL;
    if (at + 1 == bench->argc_)
        kbench_fail("-o needs a file name");

    const char *path = bench->argv_[at + 1];
    const char *ranks = getenv("OMPI_COMM_WORLD_SIZE"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!ranks || !rank || strcmp(ranks, "1") == 0)
        return kbench_copy_(path);
    const char *extension = strrchr(path, '.');
    if (!extension || strchr(extension, '/'))
        extension = path + strlen(path);
    char suffix[32];
    snprintf(suffix, sizeof suffix, "_%s", rank);
    return kbench_join_(path, (size_t)(extension - path), suffix, extension);
}

static inline void kbench_free_(KBench *bench)
{
    for (size_t i = 0; i < bench->row_count_; i++) {
        free(bench->rows_[i].name);
        free(bench->rows_[i].samples_ms);
        free(bench->rows_[i].metrics);
    }
    for (size_t i = 0; i < bench->column_count_; i++)
        free(bench->columns_[i]);
    free(bench->rows_);
    free(bench->columns_);
    free(bench->input_);
    free(bench);
}

static inline int kbench_finish(KBench *bench)
{
    char *path = kbench_output_path_(bench);
    FILE *file = path ? fopen(path, "w") : stdout;
    if (!file || !kbench_put_csv_(file, bench) || (path && fclose(file) != 0))
        kbench_fail("cannot write %s: %s", path ? path : "the results", strerror(errno));
    free(path);
    kbench_free_(bench);
    return 0;
}

#ifdef __cplusplus
template <class Callable> void kbench_call_(void *callable)
{
    (*static_cast<Callable *>(callable))();
}

template <class Callable>
static inline double kbench_time(KBench *bench, const char *name, Callable callable)
{
    return kbench_time(bench, name, kbench_call_<Callable>, &callable);
}
#endif

#endif
