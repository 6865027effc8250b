#include "base/placeholders.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"

typedef enum { PIECE_TEXT, PIECE_NAME, PIECE_SPLIT, PIECE_VARIABLE } PieceKind;

typedef struct {
    PieceKind kind;
    char text[128];
} Piece;

/* The length of `{NAME}`, `{$NAME}` or `{*NAME}` at `at`, or 0. */
static size_t braced_length(const char *at)
{
    if (*at != '{')
        return 0;
    const char *end = at + 1;
    end += *end == '*';
    end += *end == '$';
    if (!g_ascii_isalpha(*end) && *end != '_' && !(*end & 0x80))
        return 0;
    while (g_ascii_isalnum(*end) || *end == '_' || *end == '-' || *end & 0x80)
        end++;
    return *end == '}' && end - at < 120 ? end + 1 - at : 0;
}

static const char *make_piece(Piece *piece, PieceKind kind, const char *text, size_t length,
                              const char *next)
{
    piece->kind = kind;
    g_strlcpy(piece->text, text, length + 1);
    return next;
}

/* Returns where the next piece begins. */
static const char *read_piece(const char *at, Piece *piece)
{
    size_t length;
    if (at[0] == '$' && at[1] == '$' && (length = braced_length(at + 2)))
        return make_piece(piece, PIECE_TEXT, at + 1, length + 1, at + 2 + length);
    if (at[0] == '$' && (length = braced_length(at + 1)))
        return make_piece(piece, PIECE_VARIABLE, at + 2, length - 2, at + 1 + length);
    if (at[0] == '{' && (length = braced_length(at + 1)) && at[1 + length] == '}')
        return make_piece(piece, PIECE_TEXT, at + 1, length, at + 2 + length);
    if ((length = braced_length(at))) {
        size_t marks = strspn(at + 1, "*$");
        return make_piece(piece, at[1] == '*' ? PIECE_SPLIT : PIECE_NAME, at + 1 + marks,
                          length - 2 - marks, at + length);
    }
    length = MIN(1 + strcspn(at + 1, "{$"), sizeof piece->text - 1);
    return make_piece(piece, PIECE_TEXT, at, length, at + length);
}

static char *fill_variable(const Placeholders *placeholders, const char *name)
{
    const char *value =
        placeholders->env ? g_environ_getenv((char **)placeholders->env, name) : NULL;
    if (!value && placeholders->keep_variables)
        return g_strdup_printf(TEXT_VARIABLE_MARK "${%s}", name);
    return g_strdup(value ? value : g_getenv(name));
}

static const char *const *find_list(const Placeholders *placeholders, const char *name)
{
    if (g_str_equal(name, "defines"))
        return placeholders->defines;
    return g_str_equal(name, "args") ? placeholders->args : NULL;
}

static const char *const path_names[] = {"file", "out", "bin", "csv", "dir"};

static const char *find_path(const Placeholders *placeholders, const char *name)
{
    const char *paths[] = {placeholders->file, placeholders->out, placeholders->bin,
                           placeholders->csv, placeholders->dir};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (g_str_equal(name, path_names[i]))
            return paths[i];
    }
    return NULL;
}

/* NULL if nothing has that name. */
static char *fill_piece(const Piece *piece, const Placeholders *placeholders)
{
    if (piece->kind == PIECE_TEXT)
        return g_strdup(piece->text);
    if (piece->kind == PIECE_VARIABLE)
        return fill_variable(placeholders, piece->text);
    const char *const *list = find_list(placeholders, piece->text);
    if (list)
        return text_join_words(list);
    const char *path = find_path(placeholders, piece->text);
    if (path)
        return g_strdup(path);
    Value value = point_get(placeholders->point, piece->text);
    return value.type == VALUE_MISSING ? NULL : value_to_string(value);
}

char *placeholders_fill_text(const char *template, const Placeholders *placeholders)
{
    GString *out = g_string_new(NULL);
    for (Piece piece; *template;) {
        template = read_piece(template, &piece);
        g_autofree char *text = fill_piece(&piece, placeholders);
        g_string_append(out, text ? text : "");
    }
    return g_string_free(out, false);
}

/* Only a placeholder that is a word by itself can become several words, or none. */
static void fill_word(GPtrArray *words, const char *template, const Placeholders *placeholders)
{
    Piece piece = {PIECE_TEXT, ""};
    bool alone = *template && !*read_piece(template, &piece);
    if (!alone || piece.kind == PIECE_TEXT || piece.kind == PIECE_VARIABLE) {
        g_ptr_array_add(words, placeholders_fill_text(template, placeholders));
        return;
    }
    if (find_list(placeholders, piece.text)) {
        words_add_all(words, find_list(placeholders, piece.text));
        return;
    }
    g_autofree char *text = fill_piece(&piece, placeholders);
    g_auto(GStrv) parts = text && piece.kind == PIECE_SPLIT ? text_split_words(text, NULL) : NULL;
    if (parts)
        words_add_all(words, (const char **)parts);
    else if (text)
        words_add(words, text);
}

void placeholders_fill_words(GPtrArray *words, const char *const *templates,
                             const Placeholders *placeholders)
{
    for (; *templates; templates++)
        fill_word(words, *templates, placeholders);
}

static bool refuse_piece(const Piece *piece, const Placeholders *placeholders, GError **error)
{
    if (piece->kind == PIECE_VARIABLE)
        return fail_input(error, "the variable %s is not set (write $${%s} to pass it on as text)",
                          piece->text, piece->text);
    g_autoptr(GPtrArray) names = words_new();
    for (int i = 0; i < placeholders->point->count; i++)
        words_add(names, placeholders->point->bindings[i].param.name);
    words_add(names, "defines", "args");
    for (size_t i = 0; i < G_N_ELEMENTS(path_names); i++)
        words_add(names, path_names[i]);
    if (g_strv_contains(words_lend(names), piece->text))
        return fail_input(error, "{%s} has no meaning here", piece->text);
    g_autofree char *suggestion = text_suggestion(piece->text, words_lend(names));
    return fail_input(error, "{%s}: no parameter or placeholder has that name%s", piece->text,
                      *suggestion ? suggestion : " (double the braces to keep them as text)");
}

bool placeholders_check(const char *const *templates, const Placeholders *placeholders,
                        GError **error)
{
    for (; *templates; templates++) {
        Piece piece;
        for (const char *at = *templates; *at;) {
            at = read_piece(at, &piece);
            g_autofree char *text = fill_piece(&piece, placeholders);
            if (!text)
                return refuse_piece(&piece, placeholders, error);
        }
    }
    return true;
}

bool placeholders_uses(const char *const *templates, const char *name)
{
    for (; templates && *templates; templates++) {
        Piece piece;
        for (const char *at = *templates; *at;) {
            at = read_piece(at, &piece);
            if ((piece.kind == PIECE_NAME || piece.kind == PIECE_SPLIT) &&
                g_str_equal(piece.text, name))
                return true;
        }
    }
    return false;
}
