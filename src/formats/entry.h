/* The readers of JSON formats, and what they share: a result in the making. */
#pragma once

#include "formats/import.h"
#include "formats/member.h"

extern const Importer import_own_json, import_own_lines, import_kernel_tuner, import_t4,
    import_google, import_nvbench, import_hyperfine;

typedef struct {
    Result result; /* ok and measured at first, with no time; the arrays below are added to it */
    GArray *bindings, *samples, *metrics;
} Entry;

Entry *entry_new(void);
void entry_free(Entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, entry_free)

bool entry_has(const Entry *entry, const char *name);
/* A name that is taken gets underscores after it, so that no value is lost. */
void entry_bind(Entry *entry, const char *name, Value value);
/* Passes over NAN. */
void entry_measure(Entry *entry, const char *name, double value);
void entry_fail(Entry *entry, Status status, const char *cause);
/* A time that is negative or not finite makes it a no-result. */
void entry_add_sample(Entry *entry, double ms);
/* From a list that may be absent, of times of `scale` ms each. */
bool entry_add_samples(Entry *entry, json_object *object, const char *key, double scale,
                       GError **error);
/* Without a time of its own it gets its samples' median. */
void entry_put(const Entry *entry, Table *table);

/* Fills `entry` from one object of a list. */
typedef bool EntryReader(Entry *entry, json_object *item, void *context, GError **error);
/* Appends a result for each object of the list `key`. */
bool entries_read(Table *table, json_object *object, const char *key, EntryReader *read,
                  void *context, GError **error);

/* A tuner's parameters are all config. NULL or "time" ranks by time. */
void entries_rank_as_tuning(Table *table, const char *objective);
/* A benchmark's parameters are all problem, so nothing is ranked. */
void entries_leave_unranked(Table *table);
/* Names the run and its points, unless `name` is NULL or empty. */
void entries_name(Table *table, const char *name);
/* When the run began, unless `started` is 0. */
void entries_date(Table *table, double started);
