#include "analysis/listing.h"

#include <string.h>

#include "base/text.h"

/* Listings whose lengths multiply to more than this are only set line beside line. */
enum { MAX_ALIGNED = 32 * 1000 * 1000 };

const char *const code_level_names[] = {"ttir", "ttgir",  "llir", "ptx",
                                        "asm",  "amdgcn", "sass", NULL};

#define MLIR "^ +(?:%[^=]*= )?\"?([a-z_]+\\.[\\w.]+)"

/* The first group is the operation. On a CPU, the second is the kind of its vector registers. */
static const char *const instruction_patterns[] = {
    [CODE_TTIR] = MLIR,
    [CODE_TTGIR] = MLIR,
    [CODE_LLIR] = "^ +(?:%\\S+ = )?(?:tail )?([a-z]+) ",
    [CODE_PTX] = "^ +(?:@\\S+ +)?([a-z][\\w.:]*)[ ;]",
    [CODE_ASM] = ("^ *[0-9a-f]+: +(?:(?:data16|cs|lock|rep\\w*|notrack) +)*([a-z][\\w.]*)"
                  "(?|.*%(zmm)|.*%(ymm)|.*%(xmm))?"),
    [CODE_AMDGCN] = "^ +([a-z]+_\\w+)(?: |$)",
    [CODE_SASS] = "^ */\\*[0-9a-f]+\\*/ +(?:@\\S+ +)?([A-Z][\\w.]*)",
};

static const char *find_operation(const GRegex *instruction, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(instruction, line, 0, &match))
        return NULL;
    g_autofree char *name = g_match_info_fetch(match, 1), *kind = g_match_info_fetch(match, 2);
    g_autofree char *both = g_strjoin(" ", name, kind && *kind ? kind : NULL, NULL);
    return text_intern(both);
}

static void line_clear(void *line)
{
    g_free(((ListingLine *)line)->text);
}

/* Tools pad their columns widely, which would leave no room for two listings. */
static char *tidy_line(const GRegex *padding, const char *line)
{
    g_autofree char *printable = g_strchomp(text_printable(line, true));
    return g_regex_replace_literal(padding, printable, -1, 0, "  ", 0, NULL);
}

GArray *listing_parse(const char *text, CodeLevel level)
{
    g_autoptr(GRegex) instruction =
        g_regex_new(instruction_patterns[level], G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GRegex) padding = g_regex_new(level == CODE_SASS ? " *\\t\\s*| {3,}" : " *\\t\\s*",
                                            G_REGEX_OPTIMIZE, 0, NULL);
    GArray *lines = g_array_new(false, false, sizeof(ListingLine));
    g_array_set_clear_func(lines, line_clear);
    g_autofree char *copy = g_strchomp(g_strdup(text));
    for (char *rest = copy; rest;) {
        ListingLine line = {.text = tidy_line(padding, strsep(&rest, "\n"))};
        line.operation = find_operation(instruction, line.text);
        g_array_append_val(lines, line);
    }
    return lines;
}

static const char *operation_at(const GArray *lines, size_t index)
{
    return g_array_index(lines, ListingLine, index).operation;
}

static int by_count(const void *left, const void *right)
{
    const MixEntry *a = left, *b = right;
    int first = ABS((int)a->counts[0] - (int)a->counts[1]);
    int second = ABS((int)b->counts[0] - (int)b->counts[1]);
    if (first == second) {
        first = (int)a->counts[0];
        second = (int)b->counts[0];
    }
    return first != second ? (first > second ? -1 : 1) : strcmp(a->operation, b->operation);
}

GArray *listing_mix(const GArray *lines, const GArray *other)
{
    const GArray *sides[] = {lines, other};
    GArray *mix = g_array_new(false, false, sizeof(MixEntry));
    for (int side = 0; side < 2 && sides[side]; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            MixEntry entry = {.operation = operation_at(sides[side], i)};
            if (!entry.operation)
                continue;
            guint at = 0;
            while (at < mix->len && g_array_index(mix, MixEntry, at).operation != entry.operation)
                at++;
            if (at == mix->len)
                g_array_append_val(mix, entry);
            g_array_index(mix, MixEntry, at).counts[side]++;
        }
    }
    g_array_sort(mix, by_count);
    return mix;
}

/* Returns the length of the longest common subsequence of operations for each two tails. */
static guint16 *count_common(const GArray *left, const GArray *right)
{
    size_t width = right->len + 1;
    guint16 *common = g_new0(guint16, (left->len + 1) * width);
    for (size_t i = left->len; i-- > 0;) {
        for (size_t j = right->len; j-- > 0;) {
            guint16 *at = &common[i * width + j];
            bool same = operation_at(left, i) == operation_at(right, j);
            *at = same ? at[width + 1] + 1 : MAX(at[width], at[1]);
        }
    }
    return common;
}

GArray *listing_align(const GArray *left, const GArray *right)
{
    size_t width = right->len + 1;
    g_autofree guint16 *common =
        left->len * width <= MAX_ALIGNED ? count_common(left, right) : NULL;
    GArray *pairs = g_array_new(false, false, sizeof(LinePair));
    for (guint i = 0, j = 0; i < left->len || j < right->len;) {
        bool takes_left = i < left->len, takes_right = j < right->len;
        if (common && takes_left && takes_right &&
            operation_at(left, i) != operation_at(right, j)) {
            /* Two unlike lines face each other if that costs no match. */
            const guint16 *at = &common[i * width + j];
            takes_left = at[width + 1] == *at || at[width] >= at[1];
            takes_right = at[width + 1] == *at || !takes_left;
        }
        LinePair pair = {{takes_left ? i++ : NO_LINE, takes_right ? j++ : NO_LINE}};
        g_array_append_val(pairs, pair);
    }
    return pairs;
}
