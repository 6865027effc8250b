#include "backends/gpu/nvcc_options.h"

#include <string.h>

#include "base/words.h"

/* Each of these is a pattern for an option's name without its dashes. */
#define CHOSEN_WITH_VALUE "arch|gpu-architecture|code|gpu-code|gencode|generate-code|x"
#define CHOSEN "c|compile|cubin|ptx|fatbin|shared"
#define HOST_WITH_VALUE                                                                            \
    "Xcompiler|compiler-options|Xlinker|linker-options|Xcudafe|Xfatbin|ccbin|compiler-bindir|"     \
    "cudart|t|threads|optimize|Werror|default-stream"
#define HOST                                                                                       \
    "O[0-3]|g|debug|l(?!ineinfo$)\\w+|L.+|W.+|fPIC|pthread|res-usage|resource-usage|"              \
    "expt-relaxed-constexpr|(expt-)?extended-lambda|forward-unknown-to-host-\\w+|"                 \
    "allow-unsupported-compiler"
#define PTXAS "Xptxas|ptxas-options"
/* NVRTC takes the value of these only after an equals sign. */
#define JOINED "std|maxrregcount|ftz|fmad|prec-div|prec-sqrt|diag-suppress|diag-warn|diag-error"

static bool is_one_of(const char *pattern, const char *name)
{
    g_autofree char *whole = g_strdup_printf("^--?(%s)$", pattern);
    return g_regex_match_simple(whole, name, G_REGEX_RAW, 0);
}

static void add_for_nvrtc(GPtrArray *options, const char *name, const char *value)
{
    if (is_one_of(JOINED, name)) {
        words_add_printf(options, "--%s=%s", name + strspn(name, "-"), value);
        return;
    }
    g_auto(GStrv) parts = g_strsplit(is_one_of(PTXAS, name) ? value : "", ",", -1);
    for (char **part = parts; *part; part++)
        words_add_printf(options, "--ptxas-options=%s", *part);
}

void nvcc_options_adapt(GPtrArray *options, bool for_nvrtc)
{
    g_auto(GStrv) given = g_strdupv((char **)words_lend(options));
    g_ptr_array_set_size(options, 0);
    const char *with_value =
        for_nvrtc ? CHOSEN_WITH_VALUE "|" HOST_WITH_VALUE "|" PTXAS "|" JOINED : CHOSEN_WITH_VALUE;
    for (char **word = given; *word; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
        if (is_one_of(with_value, name)) {
            const char *equals = strchr(*word, '=');
            const char *value = equals ? equals + 1 : word[1] ? *++word : "";
            add_for_nvrtc(options, name, value);
        } else if (!for_nvrtc && is_one_of(HOST_WITH_VALUE "|" PTXAS, *word) && word[1]) {
            words_add(options, word[0], word[1]);
            word++;
        } else if (!is_one_of(for_nvrtc ? CHOSEN "|" HOST : CHOSEN, name)) {
            words_add(options, *word);
        }
    }
}
