/* The filter language. It works on any table whose columns can be looked up: a mesh, results or
 * runs. */
#pragma once

#include "base/value.h"

typedef struct Filter Filter;

/* A filter may name these columns. Of two columns with one name the first wins, and `.name` means
 * the first built-in one. */
typedef struct {
    const char *name;
    bool builtin; /* status, time, rank, a metric: anything but a parameter */
    bool is_time; /* holds ms, so a term may give a unit */
} FilterColumn;

/* Returns the value of `columns[column]` in `row`, or VALUE_MISSING. Answers are cached by the
 * address of a text, so the text must be interned or static. */
typedef Value FilterLookup(const void *context, size_t row, int column);

/* Splits a typed line into terms: `M=256,BM=16 "BM*BN <= 4096" time < 2ms`. */
GStrv filter_split_line(const char *line, GError **error);
/* Splits each of a command's `words`, which may be NULL. One with an open quote stays whole. */
GStrv filter_split_words(const char *const *words);

/* `words` are split by filter_split_words. `columns` need not outlive the call. */
Filter *filter_new(const char *const *words, const FilterColumn *columns, int count,
                   GError **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

bool filter_is_empty(const Filter *filter);
bool filter_reads_column(const Filter *filter, int column);
/* A row on which an expression fails does not match. Only one thread may use a filter at a time. */
bool filter_matches(Filter *filter, FilterLookup *lookup, const void *context, size_t row);
/* Returns false if the comparisons on `column` alone rule `value` out. */
bool filter_allows(Filter *filter, int column, Value value);
