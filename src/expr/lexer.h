/* Splits an expression into Python's tokens. */
#pragma once

#include "expr/context.h"

typedef enum {
    TOKEN_END, /* also all that follows an error */
    TOKEN_NAME,
    TOKEN_SYMBOL, /* punctuation or a keyword */
    TOKEN_NUMBER,
    TOKEN_IMAGINARY,
    TOKEN_STRING,
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *start, *end; /* without a name's $, or a string's prefix and quotes */
    Value number;            /* 2**63, which is valid only after a minus, is INT64_MIN */
    bool raw, formatted, bytes;
} Token;

typedef struct {
    ExprContext *context;
    const char *at;
    bool has_variables;
    int open_brackets;
    Token token;
} Lexer;

void lexer_next(Lexer *lexer);

/* Appends the digits at `at`, without single underscores between them. Returns their end. */
const char *lexer_scan_digits(const char *at, int base, GString *digits);
/* Returns 16 for 0x, 8 for 0o, 2 for 0b, and otherwise 0. */
int lexer_base_of_prefix(const char *at);
/* Returns whether the `size` bytes at `word` are one of `words`, which have a blank on each
 * side. */
bool lexer_is_among(const char *words, const char *word, size_t size);
