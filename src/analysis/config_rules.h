/* What a config needs of a shape that it was not measured on: the spec's rules, its derived values
 * without an error, a launch that is within the device's limits, and the constraints that need no
 * measurement. */
#pragma once

#include "expr/translate.h"
#include "results/table.h"
#include "spec/spec.h"

typedef struct ConfigRules ConfigRules;

/* A problem's parameter that is a number in every problem. All the others must match exactly. */
typedef struct {
    int param;
    const char *name;
    bool is_int;
} Dimension;

/* It borrows all three. `dimensions` is a GArray of Dimension. Without `spec`, the results of a
 * file have no rules, but a run's rules are unknown, so it allows nothing. */
ConfigRules *config_rules_new(const Table *table, const Spec *spec, const GArray *dimensions);
void config_rules_free(ConfigRules *rules);

/* Whether the row's config is allowed where the dimensions have these sizes. It answers as the
 * translated rules do. */
bool config_rules_allow(ConfigRules *rules, size_t row, const double *sizes);

typedef struct {
    const char *source; /* in the spec's words */
    const char *code;   /* NULL if no untuned shape passes */
} TranslatedRule;

/* Returns the rules (TranslatedRule, with interned texts) that the row's config leaves open.
 * `variables` names each dimension in that language. */
GArray *config_rules_translate(const ConfigRules *rules, size_t row, Language language,
                               const char *const *variables);
/* Returns the source of a rule that could not be translated for a config that was asked about, or
 * NULL. */
const char *config_rules_untranslated(const ConfigRules *rules);
/* Whether a derived value depends on a dimension, for the row's config. */
bool config_rules_varies(const ConfigRules *rules, size_t row, const char *name);
