/* The input is a filter, tried as one term of a command line and as a typed line. */
#include "mesh/filter.h"
#include "target.h"

enum { ROWS = 6 };

static const FilterColumn columns[] = {
    {.name = "M"},
    {.name = "BM"},
    {.name = "dtype"},
    {.name = "status", .builtin = true},
    {.name = "time", .builtin = true, .is_time = true},
};

static Value look_up(G_GNUC_UNUSED const void *context, size_t row, int column)
{
    const Value values[ROWS] = {value_int(256),   value_int(0),     value_text("ok"),
                                value_float(1.5), value_bool(true), value_missing()};
    return values[(row + column) % ROWS];
}

static void apply(const char *const *terms)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Filter) filter = filter_new(terms, columns, G_N_ELEMENTS(columns), &error);
    g_assert(!filter != !error);
    for (size_t row = 0; filter && row < ROWS; row++) {
        bool matches = filter_matches(filter, look_up, NULL, row);
        bool allowed = filter_allows(filter, 0, look_up(NULL, row, 0));
        g_assert(allowed || !matches);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *line = g_strndup((const char *)data, size);
    apply((const char *[]){line, NULL});
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) terms = filter_split_line(line, &error);
    g_assert(!terms != !error);
    apply((const char *const *)terms);
    return 0;
}
