#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/child.h"
#include "base/csv.h"
#include "base/file.h"
#include "base/number.h"
#include "base/point.h"
#include "base/text.h"
#include "base/units.h"

static void assert_and_free(char *actual, const char *expected)
{
    assert_string_equal(actual, expected);
    g_free(actual);
}

static void numbers_print_as_python_does(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {"0.0",
                                        "-0.0",
                                        "1.5",
                                        "0.0001",
                                        "1e-05",
                                        "1e+16",
                                        "1000000000000000.0",
                                        "5e-324",
                                        "1.05",
                                        "-inf",
                                        "0.30000000000000004",
                                        "5.960464477539063e-08",
                                        NULL};
    for (const char *const *text = texts; *text; text++) {
        double number;
        assert_true(number_parse(*text, &number));
        assert_and_free(value_to_string(value_float(number)), *text);
    }
}

static void numbers_read_back_exactly(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double number = g_rand_double(random) * pow(10, g_rand_int_range(random, -12, 20)), back;
        if (i % 2)
            number = round(number * 1e4) / 1e4;
        g_autofree char *text = value_to_string(value_float(number));
        assert_true(number_parse(text, &back));
        assert_true(back == number && g_ascii_strtod(text, NULL) == number);
    }
}

static void keys_never_change(G_GNUC_UNUSED void **state)
{
    g_autoptr(Point) none = point_new(0);
    g_autoptr(Point) m = point_with(none, "M", value_int(256));
    g_autoptr(Point) both = point_with(m, "dtype", value_text("f16"));
    g_autoptr(Point) dtype = point_with(none, "dtype", value_text("f16"));
    g_autoptr(Point) swapped = point_with(dtype, "M", value_float(256));
    assert_int_equal(point_key(both), point_key(swapped));
    assert_int_equal(point_key(both), 0x91ad1dcd4a3a1efU);
}

static void text_is_decoded(G_GNUC_UNUSED void **state)
{
    assert_and_free(text_decode("\xef\xbb\xbfx\r\ny\rz", 9, NULL), "x\ny\nz");
    assert_and_free(text_decode("\xff\xfex\0\xe9\0", 6, NULL), "xé");
    assert_and_free(text_decode("\xfe\xff\0x\xd8\x3d\xde\x00", 8, NULL), "x😀");
    assert_and_free(text_decode("", 0, NULL), "");
    assert_and_free(text_decode_escaping("caf\xe9\r\n\0é", 9), "caf\\xe9\n\\x00é");
    assert_null(text_decode("\xff\xfex\0\x3d\xd8y\0", 8, NULL)); /* half of a surrogate pair */
    assert_null(text_decode("\xff\xfex\0y", 5, NULL));
    assert_null(text_decode("\0x\0\xe9", 4, NULL));
    assert_null(text_decode("caf\xe9", 4, NULL));
    assert_null(text_decode("ab\0cd", 5, NULL));
}

static void text_is_made_printable(G_GNUC_UNUSED void **state)
{
    assert_and_free(text_printable("a\033[2J\n\xff\xc2\x9b é", false),
                    "a\\x1b[2J\\x0a\\xff\\x9b é");
    assert_int_equal(text_width("a日本"), 5);
}

static void units_are_read_and_shown(G_GNUC_UNUSED void **state)
{
    double ms;
    assert_true(units_parse_time("10m", "s", &ms) && ms == 600000);
    assert_true(units_parse_time("2", "s", &ms) && ms == 2000);
    assert_false(units_parse_time("2 parsecs", "s", &ms));
    assert_and_free(units_format_time(0.99996), "1.00 ms");
    assert_and_free(units_format_time(0.0123), "12.3 us");
    assert_and_free(units_format_clock(3723), "1:02:03");
}

static void csv_is_read_and_guarded(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) rows = csv_read_rows("a;b\n\n1,5;\"x;\ny\"\n", NULL);
    assert_int_equal(rows->len, 2);
    assert_string_equal(((char **)rows->pdata[1])[1], "x;\ny");
    assert_null(csv_read_rows("a,b\n1,\"open\n", NULL));
    GString *cell = g_string_new(NULL);
    csv_append_text(cell, "=SUM(1,2)");
    assert_and_free(g_string_free(cell, false), "\"'=SUM(1,2)\"");
}

static void file_names_are_safe_and_distinct(G_GNUC_UNUSED void **state)
{
    g_autofree char *up = file_safe_name("../a/b");
    g_autofree char *other = file_safe_name("../a:b");
    assert_true(!strchr(up, '/') && *up != '.');
    assert_string_not_equal(up, other);
    assert_and_free(file_safe_name("gemm_M-256"), "gemm_M-256");
}

/* At every limit of descriptors, the child either runs with all its output, or we are to blame. */
static void a_lack_of_descriptors_is_not_blamed_on_the_program(G_GNUC_UNUSED void **state)
{
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    int first_free = dup(STDERR_FILENO);
    close(first_free);
    int refused = 0, ran = 0;
    for (int spare = 0; spare < 32; spare++) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){first_free + spare, usual.rlim_max});
        g_autoptr(Child) child =
            child_run(&(ChildRequest){.argv = (const char *[]){"echo", "hi", NULL}});
        setrlimit(RLIMIT_NOFILE, &usual);
        if (child->end == CHILD_SYSTEM_ERROR) {
            assert_true(g_str_has_prefix(child->err, "cannot start echo: "));
            refused++;
        } else {
            assert_string_equal(child->out, "hi\n");
            ran++;
        }
    }
    assert_true(refused > 0 && ran > 0);
    g_autoptr(Child) missing =
        child_run(&(ChildRequest){.argv = (const char *[]){"/no/such", NULL}});
    assert_int_equal(missing->end, CHILD_NOT_STARTED);
}

static void a_server_answers_until_it_ends(G_GNUC_UNUSED void **state)
{
    const char *argv[] = {"sh", "-c", "read a <&3; echo said; echo $a! >&3; read a <&3; exit 7",
                          NULL};
    Server *server = server_start(argv, NULL, NULL, NULL);
    server_send(server, "hi");
    assert_and_free(server_receive(server, 60, NULL), "hi!");
    assert_and_free(server_take_output(server), "said\n");
    server_send(server, "bye");
    assert_null(server_receive(server, 60, NULL));
    g_autoptr(Child) ended = server_end(server);
    assert_int_equal(ended->end, CHILD_EXITED);
    assert_int_equal(ended->status, 7);

    server = server_start(argv, NULL, NULL, NULL);
    assert_null(server_receive(server, 0.01, NULL));
    g_autoptr(Child) silent = server_end(server);
    assert_int_equal(silent->end, CHILD_TIMED_OUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_print_as_python_does),
        cmocka_unit_test(numbers_read_back_exactly),
        cmocka_unit_test(keys_never_change),
        cmocka_unit_test(text_is_decoded),
        cmocka_unit_test(text_is_made_printable),
        cmocka_unit_test(units_are_read_and_shown),
        cmocka_unit_test(csv_is_read_and_guarded),
        cmocka_unit_test(file_names_are_safe_and_distinct),
        cmocka_unit_test(a_lack_of_descriptors_is_not_blamed_on_the_program),
        cmocka_unit_test(a_server_answers_until_it_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
