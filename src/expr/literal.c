#include <string.h>

#include "expr/parser.h"

/* Reads the inside of strings into the parts of a NODE_JOIN. */
typedef struct {
    Parser *parser;
    Token token; /* `start` advances */
    ExprNode *join;
    GString *literal; /* not yet in `join` */
} Reader;

static void read_parts(Reader *reader, int spec_depth);

static char peek(const Reader *reader, int ahead)
{
    const Token *token = &reader->token;
    if (token->end - token->start <= ahead || reader->parser->machine->error)
        return '\0';
    return token->start[ahead];
}

static bool take(Reader *reader, char c)
{
    bool found = peek(reader, 0) == c;
    reader->token.start += found;
    return found;
}

static void malformed(const Reader *reader, const char *what)
{
    machine_raise(reader->parser->machine, "syntax error: %s in a string", what);
}

static void read_code_point(Reader *reader, int base, int least, int most)
{
    int64_t code = 0;
    int count = 0;
    for (; count < most; count++, reader->token.start++) {
        int digit = g_ascii_xdigit_value(peek(reader, 0));
        if (digit < 0 || digit >= base)
            break;
        code = code * base + digit;
    }
    if (count < least)
        malformed(reader, "a short escape");
    machine_append_character(reader->parser->machine, reader->literal, code);
}

/* What follows a backslash. */
static void read_escape(Reader *reader)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    char c = peek(reader, 0);
    const char *letter = c ? strchr(letters, c) : NULL;
    int hex_digits = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
    if (letter && take(reader, c))
        g_string_append_c(reader->literal, meanings[letter - letters]);
    else if (hex_digits && take(reader, c))
        read_code_point(reader, 16, hex_digits, hex_digits);
    else if (c >= '0' && c <= '7')
        read_code_point(reader, 8, 1, 3);
    else if (c == 'N' && peek(reader, 1) == '{')
        machine_refuse(reader->parser->machine, "the \\N escape is not supported");
    else if (c == 'N')
        malformed(reader, "a short escape");
    else if (!take(reader, '\n'))
        g_string_append_c(reader->literal, '\\');
}

static ExprNode *take_literal(Reader *reader)
{
    Value text = machine_text(reader->parser->machine, reader->literal->str, reader->literal->len);
    g_string_truncate(reader->literal, 0);
    return parser_constant(reader->parser, text);
}

static void flush_literal(Reader *reader)
{
    if (reader->literal->len)
        parser_add(reader->parser, reader->join, take_literal(reader));
}

static ExprNode *finish(Reader *reader)
{
    if (!reader->join->count)
        return take_literal(reader);
    flush_literal(reader);
    return reader->join;
}

/* Moves to the = ! : or } that ends a field's expression. */
static void skip_expression(Reader *reader)
{
    char quote = '\0';
    int brackets = 0;
    for (char c; (c = peek(reader, 0)); reader->token.start++) {
        if (quote)
            quote = (char)(c == quote ? '\0' : quote);
        else if (c == '\'' || c == '"')
            quote = c;
        else if (strchr("=!<>", c) && peek(reader, 1) == '=')
            reader->token.start++;
        else if (!brackets && strchr("=!:})]", c))
            return;
        else
            brackets += !!strchr("([{", c) - !!strchr(")]}", c);
    }
}

static ExprNode *read_expression(Reader *reader)
{
    const char *start = reader->token.start;
    skip_expression(reader);
    int size = (int)(reader->token.start - start);
    if (strspn(start, " \t\n") >= (size_t)size)
        malformed(reader, "an empty field");
    if (memchr(start, '\\', (size_t)size))
        malformed(reader, "a backslash within a field");
    g_autofree char *source = g_strdup_printf("(%.*s)", size, start);
    return parser_read(reader->parser, source);
}

static ExprNode *read_spec(Reader *reader, int spec_depth)
{
    Reader spec = *reader;
    spec.join = parser_node(reader->parser, NODE_JOIN, NULL);
    if (take(&spec, ':'))
        read_parts(&spec, spec_depth + 1);
    reader->token = spec.token;
    return finish(&spec);
}

/* What follows an opening brace: expression [=] [!conversion] [:spec] } */
static void read_field(Reader *reader, int spec_depth)
{
    const char *start = reader->token.start;
    ExprNode *field = parser_node(reader->parser, NODE_FIELD, read_expression(reader));
    if (take(reader, '=')) {
        while (take(reader, ' '))
            continue;
        g_string_append_len(reader->literal, start, reader->token.start - start);
        field->conversion = peek(reader, 0) == ':' ? '\0' : 'r';
    }
    flush_literal(reader);
    if (take(reader, '!')) {
        field->conversion = peek(reader, 0);
        if (!take(reader, 's') && !take(reader, 'r') && !take(reader, 'a'))
            malformed(reader, "an unknown conversion");
    }
    parser_add(reader->parser, field, read_spec(reader, spec_depth));
    parser_add(reader->parser, reader->join, field);
    if (!take(reader, '}'))
        malformed(reader, "an open {");
}

/* To the end of the string or, within a format spec, of the field. */
static void read_parts(Reader *reader, int spec_depth)
{
    for (char c; (c = peek(reader, 0)) && !(c == '}' && spec_depth);) {
        reader->token.start++;
        machine_text_fits(reader->parser->machine, reader->literal->len);
        bool brace = reader->token.formatted && (c == '{' || c == '}');
        if (c == '\\' && !reader->token.raw)
            read_escape(reader);
        else if (!brace || (!spec_depth && take(reader, c)))
            g_string_append_c(reader->literal, c);
        else if (c == '{' && spec_depth < 2)
            read_field(reader, spec_depth);
        else
            malformed(reader, "a stray brace");
    }
}

ExprNode *parser_strings(Parser *parser)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    Reader reader = {parser, .join = parser_node(parser, NODE_JOIN, NULL), .literal = literal};
    bool bytes = parser->lexer.token.bytes;
    for (; parser->lexer.token.kind == TOKEN_STRING; lexer_next(&parser->lexer)) {
        reader.token = parser->lexer.token;
        if (reader.token.bytes != bytes)
            malformed(&reader, "bytes");
        if (!bytes)
            read_parts(&reader, 0);
    }
    return bytes ? parser_unsupported(parser, "a bytes literal", NULL) : finish(&reader);
}
