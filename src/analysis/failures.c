#include "analysis/failures.h"

#include <string.h>

#include "analysis/select.h"
#include "base/cancel.h"

static void group_free(void *data)
{
    FailureGroup *group = data;
    g_free(group->cause);
    g_array_unref(group->rows);
    g_free(group->rule.text);
    g_free(group->keep);
    g_free(group);
}

/* Paths and numbers are folded, so that errors of one cause look alike. Digits within a name
 * (float16, sm_80) stay. So does the number of an exit status or a signal, which is all that
 * tells such causes apart. A division, such as M//MWG or M/2, is no path. */
#define PATH_PART "[\\w.+~@=$-]"
#define PATH                                                                                       \
    "(?<![\\w./)\\]])(?:(?:~|\\.\\.?)?(?:/" PATH_PART "+)+/?" /* from a root */                    \
    "|(?:" PATH_PART "+/)+" PATH_PART "*\\.[A-Za-z]\\w*"      /* to a file with a suffix */        \
    "|[\\w.-]+\\.\\w+(?=[:(]\\d))"                            /* before a line's number */
#define NUMBER "(?<!\\w|status |signal )-?(?:0[xX][[:xdigit:]]+|\\d+(?:[.x]\\d+)*(?:e[-+]?\\d+)?)"

static gboolean fold_match(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *unused)
{
    g_string_append(out, g_match_info_get_match_count(match) > 1 ? "PATH" : "N");
    return false;
}

/* This matches a compiler's "file:line:column: error: ", which says nothing once it is folded. */
#define PLACE "^error: (?=.)|(?:PATH|<\\w+>)(?::N(?::N)?|\\(N\\)): (?:error: )?(?=.)"

static char *fold(const GRegex *variable, const GRegex *place, const char *error)
{
    g_autofree char *valid = g_utf8_make_valid(error ? error : "", -1);
    g_autofree char *folded =
        g_regex_replace_eval(variable, valid, -1, 0, 0, fold_match, NULL, NULL);
    char *cause = folded ? g_regex_replace_literal(place, folded, -1, 0, "", 0, NULL) : NULL;
    return cause ? cause : g_steal_pointer(&valid);
}

static int by_size(const void *left, const void *right)
{
    const FailureGroup *a = *(FailureGroup *const *)left, *b = *(FailureGroup *const *)right;
    return (a->rows->len < b->rows->len) - (a->rows->len > b->rows->len);
}

/* Appends the error with most of its numbers made 1. Errors that then read the same also fold to
 * the same cause, so the slow folding is done once for them all. */
static void append_outline(GString *out, const char *error)
{
    for (const char *at = error; *at;) {
        size_t digits = strspn(at, "0123456789");
        bool is_plain =
            digits && at > error && at[-1] == ' ' && g_ascii_tolower(at[digits]) != 'x' &&
            !g_str_has_suffix(out->str, "status ") && !g_str_has_suffix(out->str, "signal ");
        size_t length = digits ? digits : strcspn(at, "0123456789");
        g_string_append_len(out, is_plain ? "1" : at, is_plain ? 1 : (gssize)length);
        at += length;
    }
}

typedef struct {
    GPtrArray *groups;
    GRegex *variable, *place;
    GHashTable *by_cause;
} Grouping;

static FailureGroup *find_group(Grouping *grouping, const Row *result)
{
    g_autofree char *cause = fold(grouping->variable, grouping->place, result->error);
    g_autofree char *key = g_strdup_printf("%d %s", result->status, cause);
    FailureGroup *group = g_hash_table_lookup(grouping->by_cause, key);
    if (!group) {
        group = g_new0(FailureGroup, 1);
        group->status = result->status;
        group->cause = g_steal_pointer(&cause);
        group->rows = g_array_new(false, false, sizeof(guint32));
        g_hash_table_insert(grouping->by_cause, g_steal_pointer(&key), group);
        g_ptr_array_add(grouping->groups, group);
    }
    return group;
}

static GPtrArray *group_failures(const Table *table, const GArray *rows)
{
    g_autoptr(GRegex) variable = g_regex_new("(" PATH ")|" NUMBER, G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GRegex) place = g_regex_new(PLACE, G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GHashTable) by_cause = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_outline = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) outline = g_string_new(NULL);
    Grouping grouping = {g_ptr_array_new_with_free_func(group_free), variable, place, by_cause};
    for (guint i = 0; i < rows->len && !cancel_asked(); i++) {
        guint32 row = select_at(rows, i);
        const Row *result = table_row(table, row);
        if (!status_is_failure(result->status))
            continue;
        append_outline(g_string_assign(outline, status_name(result->status)),
                       result->error ? result->error : "");
        FailureGroup *group = g_hash_table_lookup(by_outline, outline->str);
        if (!group) {
            group = find_group(&grouping, result);
            g_hash_table_insert(by_outline, g_strdup(outline->str), group);
        }
        g_array_append_val(group->rows, row);
    }
    g_ptr_array_sort(grouping.groups, by_size);
    return grouping.groups;
}

/* A wrong answer was built and ran, so to the other causes it is a success. The whole table
 * counts, since a rule in the spec would prune beyond any selection. */
static GArray *select_passed(const Table *table, bool with_wrong)
{
    GArray *passed = g_array_new(false, false, sizeof(guint32));
    for (guint32 row = 0; row < table_size(table); row++) {
        Status status = table_row(table, row)->status;
        if (status == STATUS_OK || status == STATUS_BUILT || (with_wrong && status == STATUS_WRONG))
            g_array_append_val(passed, row);
    }
    return passed;
}

GPtrArray *failures_explain(const Table *table, const GArray *rows)
{
    GPtrArray *groups = group_failures(table, rows);
    if (!groups->len)
        return groups;
    g_autoptr(RuleTerms) terms = failure_rule_terms_new(table);
    g_autoptr(GArray) right = select_passed(table, false);
    g_autoptr(GArray) ran = select_passed(table, true);
    for (guint i = 0; i < groups->len && !cancel_asked(); i++) {
        FailureGroup *group = groups->pdata[i];
        bool wrong = group->status == STATUS_WRONG;
        group->rule = failure_rule_find(table, terms, group->rows, wrong ? right : ran);
        if (group->rule.text && !group->rule.successes && !wrong)
            group->keep = g_strdup_printf("not (%s)", group->rule.text);
    }
    return groups;
}

guint failures_count(const GPtrArray *groups)
{
    guint count = 0;
    for (guint i = 0; i < groups->len; i++)
        count += ((const FailureGroup *)groups->pdata[i])->rows->len;
    return count;
}
