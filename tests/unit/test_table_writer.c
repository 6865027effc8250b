#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>

#include "report/table_writer.h"

static void put_rows(TableWriter *writer)
{
    table_writer_put_text(writer, "\u65e5\u672c");
    table_writer_put_value(writer, value_int(8));
    table_writer_put_number(writer, 1.5);
    table_writer_end_row(writer);
    table_writer_put_text(writer, "=a|\033");
    table_writer_put_value(writer, value_missing());
    table_writer_put_number(writer, NAN);
    table_writer_end_row(writer);
    table_writer_put_value(writer, value_bool(true));
    table_writer_put_remark(writer, "far too long");
    table_writer_end_row(writer);
}

static void check(Format format, bool with_rows, const char *expected)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    table_writer_add_column(writer, "name");
    table_writer_add_column(writer, "BM");
    table_writer_add_column(writer, "ms");
    if (with_rows)
        put_rows(writer);
    table_writer_finish(writer);
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

static void test_a_table_counts_cells_and_spells_out_controls(G_GNUC_UNUSED void **state)
{
    check(FORMAT_TABLE, true,
          "name     BM   ms\n"
          "\u65e5\u672c      8  1.5\n"
          "=a|\\x1b\n"
          "True     far too long\n");
}

static void test_markdown_escapes_its_markup(G_GNUC_UNUSED void **state)
{
    check(FORMAT_MARKDOWN, true,
          "| name      |  BM |  ms |\n"
          "| --------- | --: | --: |\n"
          "| \u65e5\u672c      |   8 | 1.5 |\n"
          "| =a\\|\\\\x1b |     |     |\n"
          "| True      | far too long |     |\n\n");
}

static void test_csv_starts_no_formula(G_GNUC_UNUSED void **state)
{
    check(FORMAT_CSV, true, "name,BM,ms\n\u65e5\u672c,8,1.5\n'=a|\033,,\nTrue,far too long,\n");
}

static void test_json_is_typed_and_strict(G_GNUC_UNUSED void **state)
{
    check(FORMAT_JSON, true,
          "[\n{\"name\": \"\u65e5\u672c\", \"BM\": 8, \"ms\": 1.5},\n"
          "{\"name\": \"=a|\\u001b\", \"ms\": null},\n"
          "{\"name\": true, \"BM\": \"far too long\"}\n]\n");
}

static void test_no_rows(G_GNUC_UNUSED void **state)
{
    check(FORMAT_JSON, false, "[]\n");
    check(FORMAT_JSONL, false, "");
    check(FORMAT_CSV, false, "name,BM,ms\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_table_counts_cells_and_spells_out_controls),
        cmocka_unit_test(test_markdown_escapes_its_markup),
        cmocka_unit_test(test_csv_starts_no_formula),
        cmocka_unit_test(test_json_is_typed_and_strict),
        cmocka_unit_test(test_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
