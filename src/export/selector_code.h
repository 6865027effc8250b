/* What the C and the Python selector have in common: their names, their rules and their trees. */
#pragma once

#include "export/config.h"

/* Returns `name` as an identifier of both languages. */
char *selector_code_identifier(const char *name);

typedef struct {
    const Selector *selector;
    Language language;
    GStrv variables;      /* by dimension */
    char *arguments;      /* all of them, with commas between */
    GPtrArray *rule_sets; /* the distinct GArrays of TranslatedRule */
    GHashTable *by_code;
} SelectorCode;

SelectorCode *selector_code_new(const Selector *selector, Language language);
void selector_code_free(SelectorCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SelectorCode, selector_code_free)

/* Returns the index of the row's rules in `rule_sets`, and adds them if they are new. */
guint selector_code_rules(SelectorCode *code, guint32 row);
/* Appends the statements that set `kb_leaf` to the index of a leaf, and adds each leaf's costs to
 * `costs`, as a line of an array. */
void selector_code_tree(const SelectorCode *code, const Predictor *predictor, GString *out,
                        GString *costs);
