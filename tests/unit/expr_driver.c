/* Expands each line of its input, for tests/cli/test_expr_python.py. It prints a line for each:
 * "text", "refused" and the reason, or "values" and each value's type and text in hex. */
#include <stdio.h>
#include <stdlib.h>

#include "expr/expr.h"

static void print_value(Value value)
{
    static const char *const types[] = {"", "NoneType", "bool", "int", "float", "str"};
    g_autofree char *text = value_to_string(value);
    printf(" %s:", types[value.type]);
    for (const char *at = text; *at; at++)
        printf("%02x", (unsigned char)*at);
}

static void print_expansion(const char *line)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(Value));
    g_autoptr(GError) error = NULL;
    ExpandOutcome outcome = expr_expand(line, values, &error);
    if (outcome == EXPAND_REFUSED)
        printf("refused %s", error->message);
    else
        printf("%s", outcome == EXPAND_TEXT ? "text" : "values");
    for (unsigned i = 0; i < values->len; i++)
        print_value(g_array_index(values, Value, i));
    printf("\n");
}

int main(void)
{
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0)
        print_expansion(line);
    free(line);
    return 0;
}
