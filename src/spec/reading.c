#include "spec/reading.h"

#include <math.h>
#include <stdarg.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

char *reading_where(const Reading *reading, const Node *node)
{
    return g_strdup_printf("%s:%d: %s", reading->path, node->line, reading->key);
}

bool reading_blame(const Reading *reading, const Node *node, GError **error)
{
    g_autofree char *where = reading_where(reading, node);
    return fail_within(error, "%s", where);
}

bool reading_fail(const Reading *reading, const Node *node, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(KBENCH_ERROR, EXIT_INPUT, format, args));
    va_end(args);
    return reading_blame(reading, node, error);
}

void reading_warn(const Reading *reading, const Node *node, const char *format, ...)
{
    g_autofree char *where = reading_where(reading, node);
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    spec_warn(reading->spec, "%s: %s", where, message);
}

bool reading_expect(const Reading *reading, const Node *node, NodeKind kind, const char *what,
                    GError **error)
{
    const char *mend = kind == NODE_SCALAR ? " (if it is text, put it in quotes)" : "";
    return node->kind == kind || reading_fail(reading, node, error, "expected %s, found %s%s", what,
                                              node_describe(node), mend);
}

int reading_count(const Node *node)
{
    return node->kind == NODE_LIST ? node->count : 1;
}

const Node *reading_item(const Node *node, int index)
{
    return node->kind == NODE_LIST ? node->items[index] : node;
}

char *reading_text(const Reading *reading, const Node *node, GError **error)
{
    if (!reading_expect(reading, node, NODE_SCALAR, "text", error))
        return NULL;
    if (*node->text)
        return g_strdup(node->text);
    reading_fail(reading, node, error, "it is empty");
    return NULL;
}

GStrv reading_texts(const Reading *reading, const Node *node, GError **error)
{
    g_auto(GStrv) texts = g_new0(char *, reading_count(node) + 1);
    for (int i = 0; i < reading_count(node); i++) {
        const Node *item = reading_item(node, i);
        if (!reading_expect(reading, item, NODE_SCALAR, "text", error))
            return NULL;
        texts[i] = g_strdup(item->text);
    }
    return g_steal_pointer(&texts);
}

bool reading_formula(const Reading *reading, const Node *node, Formula *formula, GError **error)
{
    if (!reading_expect(reading, node, NODE_SCALAR, "an expression", error))
        return false;
    if (node_is_null(node))
        return reading_fail(reading, node, error, "expected an expression, found nothing");
    g_autofree char *source = value_to_string(node_value(node));
    formula->expr = expr_new(g_strstrip(source), error);
    if (!formula->expr)
        return reading_blame(reading, node, error);
    formula->where = reading_where(reading, node);
    return true;
}

int reading_choose(const Reading *reading, const Node *node, const char *const *choices,
                   GError **error)
{
    if (!reading_expect(reading, node, NODE_SCALAR, "a name", error))
        return -1;
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], node->text))
            return i;
    }
    g_autofree char *all = g_strjoinv(", ", (GStrv)choices);
    g_autofree char *suggestion = text_suggestion(node->text, choices);
    reading_fail(reading, node, error, "%s is not one of %s%s", node->text, all, suggestion);
    return -1;
}

bool reading_check_map(const Reading *reading, const Node *node, const char *const *keys,
                       GError **error)
{
    if (!reading_expect(reading, node, NODE_MAP, "a map", error))
        return false;
    for (int i = 0; i < node->count; i++) {
        if (reading_choose(reading, node->keys[i], keys, error) < 0)
            return false;
    }
    return true;
}

bool reading_number(const Reading *reading, const Node *node, double least, double *number,
                    GError **error)
{
    if (!reading_expect(reading, node, NODE_SCALAR, "a number", error))
        return false;
    return (number_parse(node->text, number) && isfinite(*number) && *number >= least) ||
           reading_fail(reading, node, error, "expected a number from %g up, found %s", least,
                        node->text);
}

char *reading_path(const Reading *reading, const Node *node, GError **error)
{
    g_autofree char *path = reading_text(reading, node, error);
    g_autofree char *spec = g_canonicalize_filename(reading->path, NULL);
    g_autofree char *dir = g_path_get_dirname(spec);
    return path ? g_canonicalize_filename(path, dir) : NULL;
}

static void warn_of_shell_syntax(const Reading *reading, const Node *node, GStrv words)
{
    static const char *const operators[] = {"&&", "||", "|", ";", ">", ">>", "<", "2>&1", NULL};
    while (*words && !g_strv_contains(operators, *words))
        words++;
    if (*words)
        reading_warn(reading, node, "no shell runs, so %s is a plain argument (use sh -c '...')",
                     *words);
}

bool reading_command(const Reading *reading, const Node *node, CommandLine *command, GError **error)
{
    command->where = reading_where(reading, node);
    command->words =
        node->text ? text_split_words(node->text, error) : reading_texts(reading, node, error);
    if (!command->words)
        return node->text && reading_blame(reading, node, error);
    warn_of_shell_syntax(reading, node, command->words);
    return *command->words || reading_fail(reading, node, error, "the command is empty");
}
