/* Small specs, points and tables of results, for the unit tests. */
#pragma once

#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "base/text.h"
#include "results/table.h"
#include "spec/spec.h"

enum { MOST_SAMPLES = 16 };

/* Parses a spec from its YAML. */
static inline Spec *make_spec(const char *text)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    g_ptr_array_add(kept, spec_file_new("k.yaml", text));
    return spec_load(&(SpecRequest){(char *[]){"k.yaml", NULL}, .kept_files = kept}, NULL);
}

/* Parses a point from text such as "M=256 BM=32". */
static inline Point *make_point(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Point *point = point_new((int)g_strv_length(words));
    for (int i = 0; i < point->count; i++) {
        char *value = words[i];
        point->bindings[i].param.name = text_intern(strsep(&value, "="));
        point->bindings[i].value = value_from_cell(value);
    }
    return point;
}

static inline void add_result(Table *table, const char *params, Result result)
{
    g_autoptr(Point) point = make_point(params);
    result.point = point;
    result.position = (int64_t)table_size(table);
    result.time_ms = stats_median(result.samples, result.sample_count);
    table_put(table, table_size(table), &result);
}

static inline void add_failure(Table *table, const char *params, Status status)
{
    add_result(table, params, (Result){.status = status, .stage = STAGE_MEASURED});
}

static inline void add_samples(Table *table, const char *params, const double *samples, int count)
{
    add_result(table, params,
               (Result){.stage = STAGE_MEASURED, .samples = samples, .sample_count = count});
}

static inline void add_time(Table *table, const char *params, double ms)
{
    add_samples(table, params, &ms, 1);
}

/* Returns a log-normal factor with this deviation. */
static inline double jitter(GRand *random, double deviation)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return exp(deviation * radius * cos(2 * G_PI * g_rand_double(random)));
}

/* Adds a config X=<row>, with noisy samples around `ms`. */
static inline void add_noisy(Table *table, GRand *random, double ms, double noise, int count)
{
    double samples[MOST_SAMPLES];
    for (int i = 0; i < count; i++)
        samples[i] = ms * jitter(random, noise);
    g_autofree char *params = g_strdup_printf("X=%zu", table_size(table));
    add_samples(table, params, samples, count);
}
