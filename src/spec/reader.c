#include "spec/reader.h"

#include <math.h>
#include <stdarg.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

char *reader_where(const SpecReader *reader, const Node *node)
{
    return g_strdup_printf("%s:%d: %s", reader->path, node->line, reader->key);
}

bool reader_blame(const SpecReader *reader, const Node *node, GError **error)
{
    g_autofree char *where = reader_where(reader, node);
    return fail_within(error, "%s", where);
}

bool reader_fail(const SpecReader *reader, const Node *node, GError **error, const char *format,
                 ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(KBENCH_ERROR, EXIT_INPUT, format, args));
    va_end(args);
    return reader_blame(reader, node, error);
}

void reader_warn(const SpecReader *reader, const Node *node, const char *format, ...)
{
    g_autofree char *where = reader_where(reader, node);
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    spec_warn(reader->spec, "%s: %s", where, message);
}

bool reader_expect(const SpecReader *reader, const Node *node, NodeKind kind, const char *what,
                   GError **error)
{
    const char *mend = kind == NODE_SCALAR ? " (if it is text, put it in quotes)" : "";
    return node->kind == kind || reader_fail(reader, node, error, "expected %s, found %s%s", what,
                                             node_describe(node), mend);
}

int reader_count(const Node *node)
{
    return node->kind == NODE_LIST ? node->count : 1;
}

const Node *reader_item(const Node *node, int index)
{
    return node->kind == NODE_LIST ? node->items[index] : node;
}

char *reader_text(const SpecReader *reader, const Node *node, GError **error)
{
    if (!reader_expect(reader, node, NODE_SCALAR, "text", error))
        return NULL;
    if (*node->text)
        return g_strdup(node->text);
    reader_fail(reader, node, error, "it is empty");
    return NULL;
}

GStrv reader_texts(const SpecReader *reader, const Node *node, GError **error)
{
    g_auto(GStrv) texts = g_new0(char *, reader_count(node) + 1);
    for (int i = 0; i < reader_count(node); i++) {
        const Node *item = reader_item(node, i);
        if (!reader_expect(reader, item, NODE_SCALAR, "text", error))
            return NULL;
        texts[i] = g_strdup(item->text);
    }
    return g_steal_pointer(&texts);
}

bool reader_formula(const SpecReader *reader, const Node *node, Formula *formula, GError **error)
{
    if (!reader_expect(reader, node, NODE_SCALAR, "an expression", error))
        return false;
    if (node_is_null(node))
        return reader_fail(reader, node, error, "expected an expression, found nothing");
    g_autofree char *source = value_to_string(node_value(node));
    formula->expr = expr_new(g_strstrip(source), error);
    if (!formula->expr)
        return reader_blame(reader, node, error);
    formula->where = reader_where(reader, node);
    return true;
}

int reader_choose(const SpecReader *reader, const Node *node, const char *const *choices,
                  GError **error)
{
    if (!reader_expect(reader, node, NODE_SCALAR, "a name", error))
        return -1;
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], node->text))
            return i;
    }
    g_autofree char *all = g_strjoinv(", ", (GStrv)choices);
    g_autofree char *suggestion = text_suggestion(node->text, choices);
    reader_fail(reader, node, error, "%s is not one of %s%s", node->text, all, suggestion);
    return -1;
}

bool reader_check_map(const SpecReader *reader, const Node *node, const char *const *keys,
                      GError **error)
{
    if (!reader_expect(reader, node, NODE_MAP, "a map", error))
        return false;
    for (int i = 0; i < node->count; i++) {
        if (reader_choose(reader, node->keys[i], keys, error) < 0)
            return false;
    }
    return true;
}

bool reader_number(const SpecReader *reader, const Node *node, double least, double *number,
                   GError **error)
{
    if (!reader_expect(reader, node, NODE_SCALAR, "a number", error))
        return false;
    return (number_parse(node->text, number) && isfinite(*number) && *number >= least) ||
           reader_fail(reader, node, error, "expected a number from %g up, found %s", least,
                       node->text);
}

char *reader_path(const SpecReader *reader, const Node *node, GError **error)
{
    g_autofree char *path = reader_text(reader, node, error);
    g_autofree char *spec = g_canonicalize_filename(reader->path, reader->spec->work_dir);
    g_autofree char *dir = g_path_get_dirname(spec);
    return path ? g_canonicalize_filename(path, dir) : NULL;
}

static void warn_of_shell_syntax(const SpecReader *reader, const Node *node, GStrv words)
{
    static const char *const operators[] = {"&&", "||", "|", ";", ">", ">>", "<", "2>&1", NULL};
    while (*words && !g_strv_contains(operators, *words))
        words++;
    if (*words)
        reader_warn(reader, node, "no shell runs, so %s is a plain argument (use sh -c '...')",
                    *words);
}

bool reader_command(const SpecReader *reader, const Node *node, CommandLine *command,
                    GError **error)
{
    command->where = reader_where(reader, node);
    command->words =
        node->text ? text_split_words(node->text, error) : reader_texts(reader, node, error);
    if (!command->words)
        return node->text && reader_blame(reader, node, error);
    warn_of_shell_syntax(reader, node, command->words);
    return *command->words || reader_fail(reader, node, error, "the command is empty");
}
