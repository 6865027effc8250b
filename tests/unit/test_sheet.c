#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>

#include "formats/sheet.h"

static void put_rows(Sheet *sheet)
{
    sheet_put_text(sheet, "\u65e5\u672c");
    sheet_put_value(sheet, value_int(8));
    sheet_put_number(sheet, 1.5);
    sheet_end_row(sheet);
    sheet_put_text(sheet, "=a|\033");
    sheet_put_value(sheet, value_missing());
    sheet_put_number(sheet, NAN);
    sheet_end_row(sheet);
    sheet_put_value(sheet, value_bool(true));
    sheet_put_remark(sheet, "far too long");
    sheet_end_row(sheet);
}

static void check(Format format, bool with_rows, const char *expected)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(Sheet) sheet = sheet_new(out, format);
    sheet_add_column(sheet, "name");
    sheet_add_column(sheet, "BM");
    sheet_add_column(sheet, "ms");
    if (with_rows)
        put_rows(sheet);
    sheet_finish(sheet);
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
