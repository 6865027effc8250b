/* Translates expressions into C or Python, for values of which only some are known yet.
 *
 * The C calls the kb_ functions of export/rule_helpers.h. The Python is plain, but for the
 * functions
 * `_ceil_div`, `_whole`, `_error` and `_unknown`, of which the last two raise. */
#pragma once

#include "expr/expr.h"

typedef enum { LANGUAGE_C, LANGUAGE_PYTHON } Language;

typedef struct Translator Translator;

/* A name that is not bound is missing. */
Translator *translator_new(Language language);
void translator_free(Translator *translator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Translator, translator_free)

/* Names are interned. */
void translator_bind_value(Translator *translator, const char *name, Value value);
/* `variable` is the name of a number in the other language. */
void translator_bind_variable(Translator *translator, const char *name, const char *variable,
                              bool is_int);
/* Returns whether the expression's value depends on a variable. */
bool translator_bind_expr(Translator *translator, const char *name, const Expr *expr);

typedef enum {
    TEST_TRUE,
    TEST_WHOLE,   /* It is a whole number, as a size must be. */
    TEST_DEFINED, /* It has no error. */
} TranslatedTest;

typedef enum {
    TRANSLATED_ALWAYS, /* It passes, or it reaches a missing name. */
    TRANSLATED_NEVER,  /* It fails, or it has an error. */
    TRANSLATED_CODE,
    TRANSLATED_NOT, /* It makes text or a list from a variable, or it is too long. */
} Translated;

/* Sets `*code`, which lasts as long as the translator, for TRANSLATED_CODE. */
Translated translator_test(Translator *translator, const Expr *expr, TranslatedTest test,
                           const char **code);
