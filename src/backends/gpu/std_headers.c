#include "backends/gpu/std_headers.h"

#include "base/words.h"

/* libcu++ has these under cuda/std. Some releases lack some of them. */
static const char *const from_libcudacxx[] = {
    "array",       "atomic",   "bit",        "bitset",
    "complex",     "concepts", "functional", "initializer_list",
    "iterator",    "limits",   "numbers",    "numeric",
    "optional",    "ratio",    "span",       "tuple",
    "type_traits", "utility",  "variant",    NULL};

/* Only host code uses these, but kernels' files often include them. */
static const char *const empty[] = {
    "chrono", "ctime",    "fstream",       "iomanip",   "iostream",  "map",    "memory",
    "random", "sstream",  "stdalign.h",    "stdbool.h", "stdexcept", "string", "sys/time.h",
    "time.h", "unistd.h", "unordered_map", "vector",    NULL};

#define ADOPT(name)                                                                                \
    "#if __has_include(<cuda/std/" name ">)\n#include <cuda/std/" name ">\n"                       \
    "namespace cuda { namespace std {} }\nnamespace std { using namespace ::cuda::std; "           \
    "}\n#endif\n"

static const char integers[] = ADOPT(
    "cstdint") "#if !__has_include(<cuda/std/cstdint>)\n"
               "#define KBENCH_INT(name, type) typedef signed type name; typedef unsigned type "
               "u##name; "
               "namespace std { using ::name; using ::u##name; }\n"
               "KBENCH_INT(int8_t, char) KBENCH_INT(int16_t, short) KBENCH_INT(int32_t, int)\n"
               "KBENCH_INT(int64_t, long long) KBENCH_INT(intptr_t, long long)\n"
               "#endif\n"
               "namespace std { using ::size_t; }\n";

static const char sizes[] =
    "namespace std { using ::size_t; using ::ptrdiff_t; typedef decltype(nullptr) nullptr_t; }\n"
    "#ifndef NULL\n#define NULL 0\n#endif\n"
    "#ifndef offsetof\n#define offsetof(type, member) ((size_t)__INTADDR__(&((type "
    "*)0)->member))\n#endif\n";

#define CONSTANT(name, value) "#ifndef " name "\n#define " name " " value "\n#endif\n"

static const char floats[] = CONSTANT("FLT_MIN", "1.17549435e-38f")
    CONSTANT("FLT_MAX", "3.40282347e+38f") CONSTANT("FLT_EPSILON", "1.19209290e-7f")
        CONSTANT("FLT_MANT_DIG", "24") CONSTANT("DBL_MIN", "2.2250738585072014e-308")
            CONSTANT("DBL_MAX", "1.7976931348623157e+308")
                CONSTANT("DBL_EPSILON", "2.2204460492503131e-16") CONSTANT("DBL_MANT_DIG", "53");

static const char algorithms[] =
    "#include <utility>\n"
    "namespace std {\n"
    "template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }\n"
    "template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }\n"
    "template <class T> constexpr const T &clamp(const T &x, const T &low, const T &high)\n"
    "{ return x < low ? low : high < x ? high : x; }\n"
    "}\n";

/* NVRTC has the functions already, and libcu++'s own <cmath> would take longer than most kernels.
 */
static char *make_math(void)
{
    static const char *const constants[][2] = {
        {"INFINITY", "(1.0f / 0.0f)"},
        {"NAN", "(__int_as_float(0x7fffffff))"},
        {"HUGE_VALF", "INFINITY"},
        {"HUGE_VAL", "((double)INFINITY)"},
        {"M_E", G_STRINGIFY(G_E)},
        {"M_PI", G_STRINGIFY(G_PI)},
        {"M_PI_2", G_STRINGIFY(G_PI_2)},
        {"M_PI_4", G_STRINGIFY(G_PI_4)},
        {"M_LN2", G_STRINGIFY(G_LN2)},
        {"M_LN10", G_STRINGIFY(G_LN10)},
        {"M_SQRT2", G_STRINGIFY(G_SQRT2)},
        {"M_SQRT1_2", "0.70710678118654752440"},
        {"M_LOG2E", "1.4426950408889634074"},
        {"M_LOG10E", "0.43429448190325182765"},
        {"M_1_PI", "0.31830988618379067154"},
        {"M_2_PI", "0.63661977236758134308"},
        {"M_2_SQRTPI", "1.12837916709551257390"},
    };
    g_auto(GStrv) functions = g_strsplit(
        "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 "
        "expm1 "
        "fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log "
        "log10 "
        "log1p log2 logb lrint lround modf nearbyint nextafter pow remainder rint round scalbn sin "
        "sinh sqrt tan tanh tgamma trunc",
        " ", -1);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        g_string_append_printf(text, CONSTANT("%s", "%s"), constants[i][0], constants[i][0],
                               constants[i][1]);
    g_string_append(text, "namespace std {\nusing ::abs; using ::isfinite; using ::isinf; "
                          "using ::isnan; using ::signbit;\n");
    for (char **name = functions; *name; name++)
        g_string_append_printf(text, "using ::%s; using ::%sf;\n", *name, *name);
    return g_string_free(g_string_append(text, "}\n"), false);
}

typedef struct {
    const Prelude *prelude;
    GPtrArray *names, *texts;
} HeaderList;

static void add(const HeaderList *list, const char *name, const char *text)
{
    g_autofree char *own = prelude_find_header(words_lend(list->prelude->folders), name);
    if (own)
        return;
    g_autofree char *guard = g_strcanon(g_strdup(name), G_CSET_a_2_z, '_');
    g_autofree char *shielded = prelude_shield(list->prelude, text);
    words_add(list->names, name);
    words_add_printf(list->texts, "#ifndef KBENCH_%s\n#define KBENCH_%s\n%s#endif\n", guard, guard,
                     shielded);
}

void std_headers_add(const Prelude *prelude, GPtrArray *names, GPtrArray *texts)
{
    const HeaderList list = {prelude, names, texts};
    g_autofree char *math = make_math();
    const char *const from_c[][2] = {
        {"assert", "#ifdef NDEBUG\n#undef assert\n#define assert(condition) ((void)0)\n#endif"},
        {"float", floats},
        {"inttypes", "#include <cstdint>"},
        {"limits", ADOPT("climits")},
        {"math", math},
        {"stddef", sizes},
        {"stdint", integers},
        {"stdio", "#include <cstddef>\nnamespace std { using ::printf; }"},
        {"stdlib",
         "#include <cstddef>\nnamespace std { using ::abs; using ::free; using ::malloc; }"},
        {"string", "#include <cstddef>\nnamespace std { using ::memcpy; using ::memset; }"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(from_c); i++) {
        g_autofree char *in_cxx = g_strconcat("c", from_c[i][0], NULL);
        g_autofree char *in_c = g_strconcat(from_c[i][0], ".h", NULL);
        g_autofree char *line = g_strdup_printf("#include <%s>", in_cxx);
        add(&list, in_cxx, from_c[i][1]);
        add(&list, in_c, line);
    }
    for (const char *const *name = from_libcudacxx; *name; name++) {
        g_autofree char *text = g_strdup_printf(ADOPT("%s"), *name, *name);
        add(&list, *name, text);
    }
    for (const char *const *name = empty; *name; name++)
        add(&list, *name, "");
    add(&list, "algorithm", algorithms);
}
