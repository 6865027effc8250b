/* A recursive-descent parser for Python's expressions. The file has three parts: the constructors
 * of nodes, the parser of string literals, and the grammar.
 *
 * After an error the lexer gives only TOKEN_END and each function still returns some node, so only
 * the outermost caller needs to check for failure. */
#include <string.h>

#include "expr/lexer.h"
#include "expr/tree.h"

typedef struct {
    Lexer lexer;
    ExprContext *context;
    int depth;
} Parser;

/* Returns `parent`. */
static ExprNode *parser_add(Parser *parser, ExprNode *parent, ExprNode *child)
{
    if (parent->last)
        parent->last->next = child;
    else
        parent->first = child;
    parent->last = child;
    parent->count++;
    /* A comprehension's clauses run one inside the other. */
    parent->height = MAX(parent->height + (parent->kind == NODE_COMPREHENSION), child->height + 1);
    if (parent->height > MAX_HEIGHT)
        context_refuse(parser->context, "too long: the limit is a chain of %d operations",
                       MAX_HEIGHT);
    return parent;
}

/* `child` may be NULL. */
static ExprNode *parser_node(Parser *parser, ExprKind kind, ExprNode *child)
{
    ExprNode *node = context_alloc(parser->context, sizeof *node);
    *node = (ExprNode){.kind = kind};
    return child ? parser_add(parser, node, child) : node;
}

static ExprNode *parser_constant(Parser *parser, Value value)
{
    ExprNode *node = parser_node(parser, NODE_CONSTANT, NULL);
    node->value = value;
    return node;
}

static ExprNode *parser_named(Parser *parser, ExprKind kind, const char *name, ExprNode *child)
{
    ExprNode *node = parser_node(parser, kind, child);
    node->name = name;
    return node;
}

static ExprNode *parser_unsupported(Parser *parser, const char *what, ExprNode *child)
{
    return parser_named(parser, NODE_UNSUPPORTED, what, child);
}

static ExprNode *parser_list(Parser *parser, ExprKind kind, ListKind list_kind, ExprNode *child)
{
    ExprNode *node = parser_node(parser, kind, child);
    node->list_kind = list_kind;
    return node;
}

/* `right` is NULL for a unary operator. */
static ExprNode *parser_operator(Parser *parser, Operator op, ExprNode *left, ExprNode *right)
{
    ExprNode *node = parser_node(parser, right ? NODE_BINARY : NODE_UNARY, left);
    node->op = op;
    return right ? parser_add(parser, node, right) : node;
}

/* This reads the inside of string literals into the parts of a NODE_JOIN. */
typedef struct {
    Parser *parser;
    Token token; /* `start` advances */
    ExprNode *join;
    GString *literal; /* not yet in `join` */
} StringReader;

static void read_parts(StringReader *reader, int spec_depth);
static ExprNode *parser_read(const Parser *outer, const char *source);

static char string_peek(const StringReader *reader, int ahead)
{
    const Token *token = &reader->token;
    if (token->end - token->start <= ahead || reader->parser->context->error)
        return '\0';
    return token->start[ahead];
}

static bool string_take(StringReader *reader, char c)
{
    bool found = string_peek(reader, 0) == c;
    reader->token.start += found;
    return found;
}

static void malformed(const StringReader *reader, const char *what)
{
    context_raise(reader->parser->context, "syntax error: %s in a string", what);
}

static void read_code_point(StringReader *reader, int base, int least, int most)
{
    int64_t code = 0;
    int count = 0;
    for (; count < most; count++, reader->token.start++) {
        int digit = g_ascii_xdigit_value(string_peek(reader, 0));
        if (digit < 0 || digit >= base)
            break;
        code = code * base + digit;
    }
    if (count < least)
        malformed(reader, "a short escape");
    context_append_character(reader->parser->context, reader->literal, code);
}

/* Reads what follows a backslash. */
static void read_escape(StringReader *reader)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    char c = string_peek(reader, 0);
    const char *letter = c ? strchr(letters, c) : NULL;
    int hex_digits = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
    if (letter && string_take(reader, c))
        g_string_append_c(reader->literal, meanings[letter - letters]);
    else if (hex_digits && string_take(reader, c))
        read_code_point(reader, 16, hex_digits, hex_digits);
    else if (c >= '0' && c <= '7')
        read_code_point(reader, 8, 1, 3);
    else if (c == 'N' && string_peek(reader, 1) == '{')
        context_refuse(reader->parser->context, "the \\N escape is not supported");
    else if (c == 'N')
        malformed(reader, "a short escape");
    else if (!string_take(reader, '\n'))
        g_string_append_c(reader->literal, '\\');
}

static ExprNode *take_literal(StringReader *reader)
{
    Value text = context_text(reader->parser->context, reader->literal->str, reader->literal->len);
    g_string_truncate(reader->literal, 0);
    return parser_constant(reader->parser, text);
}

static void flush_literal(StringReader *reader)
{
    if (reader->literal->len)
        parser_add(reader->parser, reader->join, take_literal(reader));
}

static ExprNode *string_finish(StringReader *reader)
{
    if (!reader->join->count)
        return take_literal(reader);
    flush_literal(reader);
    return reader->join;
}

/* Moves to the = ! : or } that ends a field's expression. */
static void skip_expression(StringReader *reader)
{
    char quote = '\0';
    int brackets = 0;
    for (char c; (c = string_peek(reader, 0)); reader->token.start++) {
        if (quote)
            quote = (char)(c == quote ? '\0' : quote);
        else if (c == '\'' || c == '"')
            quote = c;
        else if (strchr("=!<>", c) && string_peek(reader, 1) == '=')
            reader->token.start++;
        else if (!brackets && strchr("=!:})]", c))
            return;
        else
            brackets += !!strchr("([{", c) - !!strchr(")]}", c);
    }
}

static ExprNode *read_expression(StringReader *reader)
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

static ExprNode *read_spec(StringReader *reader, int spec_depth)
{
    StringReader spec = *reader;
    spec.join = parser_node(reader->parser, NODE_JOIN, NULL);
    if (string_take(&spec, ':'))
        read_parts(&spec, spec_depth + 1);
    reader->token = spec.token;
    return string_finish(&spec);
}

/* Reads what follows an opening brace: expression [=] [!conversion] [:spec] } */
static void read_field(StringReader *reader, int spec_depth)
{
    const char *start = reader->token.start;
    ExprNode *field = parser_node(reader->parser, NODE_FIELD, read_expression(reader));
    if (string_take(reader, '=')) {
        while (string_take(reader, ' '))
            continue;
        g_string_append_len(reader->literal, start, reader->token.start - start);
        field->conversion = string_peek(reader, 0) == ':' ? '\0' : 'r';
    }
    flush_literal(reader);
    if (string_take(reader, '!')) {
        field->conversion = string_peek(reader, 0);
        if (!string_take(reader, 's') && !string_take(reader, 'r') && !string_take(reader, 'a'))
            malformed(reader, "an unknown conversion");
    }
    parser_add(reader->parser, field, read_spec(reader, spec_depth));
    parser_add(reader->parser, reader->join, field);
    if (!string_take(reader, '}'))
        malformed(reader, "an open {");
}

/* Reads to the end of the string or, within a format spec, to the end of the field. */
static void read_parts(StringReader *reader, int spec_depth)
{
    for (char c; (c = string_peek(reader, 0)) && !(c == '}' && spec_depth);) {
        reader->token.start++;
        context_text_fits(reader->parser->context, reader->literal->len);
        bool brace = reader->token.formatted && (c == '{' || c == '}');
        if (c == '\\' && !reader->token.raw)
            read_escape(reader);
        else if (!brace || (!spec_depth && string_take(reader, c)))
            g_string_append_c(reader->literal, c);
        else if (c == '{' && spec_depth < 2)
            read_field(reader, spec_depth);
        else
            malformed(reader, "a stray brace");
    }
}

/* Parses one string literal, or several in a row. */
static ExprNode *parser_strings(Parser *parser)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    StringReader reader = {parser, .join = parser_node(parser, NODE_JOIN, NULL),
                           .literal = literal};
    bool bytes = parser->lexer.token.bytes;
    for (; parser->lexer.token.kind == TOKEN_STRING; lexer_next(&parser->lexer)) {
        reader.token = parser->lexer.token;
        if (reader.token.bytes != bytes)
            malformed(&reader, "bytes");
        if (!bytes)
            read_parts(&reader, 0);
    }
    return bytes ? parser_unsupported(parser, "a bytes literal", NULL) : string_finish(&reader);
}

/* The grammar has a function for each rule, from the one that binds tightest to the loosest. */

static ExprNode *parse_expression(Parser *parser);
static ExprNode *parse_or(Parser *parser);
static ExprNode *parse_binary(Parser *parser, int least_level);
static ExprNode *parse_unary(Parser *parser);

static ExprNode *unexpected(Parser *parser)
{
    const Token *token = &parser->lexer.token;
    if (token->kind == TOKEN_END)
        context_raise(parser->context, "syntax error: the expression ends too soon");
    else
        context_raise(parser->context, "syntax error at '%.*s'%s",
                      (int)MIN(token->end - token->start, 40), token->start,
                      *token->start == '=' ? " (to compare, write ==)" : "");
    lexer_next(&parser->lexer);
    return parser_constant(parser, value_none());
}

static bool sees(const Parser *parser, const char *symbol)
{
    const Token *token = &parser->lexer.token;
    return token->kind == TOKEN_SYMBOL && *token->start == *symbol &&
           strlen(symbol) == (size_t)(token->end - token->start) &&
           strncmp(token->start, symbol, strlen(symbol)) == 0;
}

static bool takes(Parser *parser, const char *symbol)
{
    if (!sees(parser, symbol))
        return false;
    lexer_next(&parser->lexer);
    return true;
}

static void expect(Parser *parser, const char *symbol)
{
    if (!takes(parser, symbol))
        unexpected(parser);
}

/* Returns whether a list of items ends here. */
static bool sees_end(const Parser *parser)
{
    return parser->lexer.token.kind == TOKEN_END || sees(parser, ")") || sees(parser, "]") ||
           sees(parser, "}") || sees(parser, "in");
}

/* Limits the recursion. Every cycle of the grammar passes through here. */
static ExprNode *descend(Parser *parser, ExprNode *(*parse)(Parser *))
{
    if (!context_may_descend(parser->context, parser->depth))
        return unexpected(parser);
    parser->depth++;
    ExprNode *node = parse(parser);
    parser->depth--;
    return node;
}

static const char *take_name(Parser *parser)
{
    Token token = parser->lexer.token;
    if (token.kind != TOKEN_NAME)
        unexpected(parser);
    Value name = context_text(parser->context, token.start, (size_t)(token.end - token.start));
    lexer_next(&parser->lexer);
    return stopped(name) ? "" : name.text;
}

/* Returns `first`, or a tuple of it and what follows if there is a comma. */
static ExprNode *parse_tuple(Parser *parser, ExprNode *first, ExprNode *(*parse)(Parser *))
{
    if (!sees(parser, ","))
        return first->kind == NODE_STAR ? unexpected(parser) : first;
    ExprNode *tuple = parser_list(parser, NODE_SEQUENCE, LIST_TUPLE, first);
    while (takes(parser, ",") && !sees_end(parser))
        parser_add(parser, tuple, parse(parser));
    return tuple;
}

static ExprNode *parse_target(Parser *parser)
{
    if (takes(parser, "*"))
        return parser_unsupported(parser, "a starred target", descend(parser, parse_target));
    bool square = takes(parser, "[");
    if (!square && !takes(parser, "("))
        return parser_named(parser, NODE_NAME, take_name(parser), NULL);
    ExprNode *first = descend(parser, parse_target);
    ExprNode *target = square && !sees(parser, ",")
                           ? parser_list(parser, NODE_SEQUENCE, LIST_TUPLE, first)
                           : first;
    if (sees(parser, ",")) {
        parser->depth++;
        target = parse_tuple(parser, first, parse_target);
        parser->depth--;
    }
    expect(parser, square ? "]" : ")");
    return target;
}

static ExprNode *parse_comprehension(Parser *parser, ListKind kind, ExprNode *item)
{
    if (item->kind == NODE_STAR)
        return unexpected(parser);
    ExprNode *node = parser_list(parser, NODE_COMPREHENSION, kind, item);
    while (takes(parser, "for")) {
        ExprNode *target = parse_tuple(parser, parse_target(parser), parse_target);
        ExprNode *loop = parser_node(parser, NODE_FOR, target);
        expect(parser, "in");
        parser_add(parser, node, parser_add(parser, loop, descend(parser, parse_or)));
        while (takes(parser, "if"))
            parser_add(parser, node, descend(parser, parse_or));
    }
    return node;
}

/* Parses what may stand between commas within brackets. */
static ExprNode *parse_item(Parser *parser)
{
    if (takes(parser, "*"))
        return parser_node(parser, NODE_STAR, parse_expression(parser));
    ExprNode *item = parse_expression(parser);
    if (item->kind == NODE_NAME && takes(parser, ":="))
        return parser_unsupported(parser, "the := operator", parse_expression(parser));
    return item;
}

static ExprNode *parse_set_item(Parser *parser)
{
    if (takes(parser, "**"))
        return parser_unsupported(parser, "a dict", parse_expression(parser));
    ExprNode *item = parse_item(parser);
    if (!takes(parser, ":"))
        return item;
    item = parser_unsupported(parser, "a dict", item);
    return parser_add(parser, item, parse_expression(parser));
}

/* Parses the inside of brackets. */
static ExprNode *parse_display(Parser *parser, ListKind kind)
{
    if (sees_end(parser))
        return kind == LIST_SET ? parser_unsupported(parser, "a dict", NULL)
                                : parser_list(parser, NODE_SEQUENCE, kind, NULL);
    ExprNode *(*parse)(Parser *) = kind == LIST_SET ? parse_set_item : parse_item;
    ExprNode *first = parse(parser);
    if (sees(parser, "for"))
        return parse_comprehension(parser, kind == LIST_TUPLE ? LIST_GENERATOR : kind, first);
    if (kind != LIST_TUPLE && !sees(parser, ","))
        return parser_list(parser, NODE_SEQUENCE, kind, first);
    ExprNode *node = parse_tuple(parser, first, parse);
    if (kind != LIST_TUPLE)
        node->list_kind = kind;
    return node;
}

static ExprNode *parse_brackets(Parser *parser, ListKind kind, const char *closing)
{
    ExprNode *node = parse_display(parser, kind);
    expect(parser, closing);
    return node;
}

/* Parses a name, including any dots in it. */
static ExprNode *parse_name(Parser *parser)
{
    g_autoptr(GString) name = g_string_new(sees(parser, ".") ? "" : take_name(parser));
    while (takes(parser, "."))
        g_string_append(g_string_append_c(name, '.'), take_name(parser));
    return parser_named(parser, NODE_NAME, context_text(parser->context, name->str, name->len).text,
                        NULL);
}

static bool sees_lowest_integer(const Parser *parser)
{
    const Token *token = &parser->lexer.token;
    return token->kind == TOKEN_NUMBER && token->number.type == VALUE_INT && token->number.i < 0;
}

static ExprNode *parse_number(Parser *parser)
{
    Token token = parser->lexer.token;
    lexer_next(&parser->lexer);
    return token.kind == TOKEN_NUMBER ? parser_constant(parser, token.number)
                                      : parser_unsupported(parser, "a complex number", NULL);
}

static ExprNode *parse_atom(Parser *parser)
{
    TokenKind kind = parser->lexer.token.kind;
    if (kind == TOKEN_NAME || (parser->lexer.has_variables && sees(parser, ".")))
        return parse_name(parser);
    if (sees_lowest_integer(parser))
        context_raise(parser->context, "the integer 9223372036854775808 does not fit in 64 bits");
    if (kind == TOKEN_NUMBER || kind == TOKEN_IMAGINARY)
        return parse_number(parser);
    if (kind == TOKEN_STRING)
        return parser_strings(parser);
    if (takes(parser, "("))
        return parse_brackets(parser, LIST_TUPLE, ")");
    if (takes(parser, "["))
        return parse_brackets(parser, LIST_LIST, "]");
    if (takes(parser, "{"))
        return parse_brackets(parser, LIST_SET, "}");
    if (takes(parser, "None"))
        return parser_constant(parser, value_none());
    bool truth = takes(parser, "True");
    if (truth || takes(parser, "False"))
        return parser_constant(parser, value_bool(truth));
    if (takes(parser, "..."))
        return parser_named(parser, NODE_NAME, "Ellipsis", NULL);
    return unexpected(parser);
}

static ExprNode *parse_argument(Parser *parser, const ExprNode *call, int arguments_before)
{
    if (takes(parser, "**"))
        return parser_unsupported(parser, "a ** argument", parse_expression(parser));
    ExprNode *argument = parse_item(parser);
    if (argument->kind == NODE_NAME && takes(parser, "="))
        return parser_named(parser, NODE_KEYWORD, argument->name, parse_expression(parser));
    if (arguments_before && call->last->kind == NODE_KEYWORD && argument->kind != NODE_STAR)
        context_raise(parser->context, "syntax error: a plain argument follows a keyword");
    if (arguments_before || !sees(parser, "for"))
        return argument;
    argument = parse_comprehension(parser, LIST_GENERATOR, argument);
    return sees(parser, ")") ? argument : unexpected(parser);
}

static ExprNode *parse_call(Parser *parser, ExprNode *callee)
{
    ExprNode *call = callee->kind == NODE_NAME
                         ? parser_named(parser, NODE_NAMED_CALL, callee->name, NULL)
                         : parser_node(parser, NODE_OTHER_CALL, callee);
    for (int count = 0; !sees_end(parser); count++) {
        parser_add(parser, call, parse_argument(parser, call, count));
        if (!takes(parser, ","))
            break;
    }
    expect(parser, ")");
    return call;
}

static ExprNode *parse_bound(Parser *parser)
{
    bool left_out = sees(parser, ":") || sees(parser, "]");
    return left_out ? parser_constant(parser, value_none()) : parse_expression(parser);
}

static ExprNode *parse_subscript(Parser *parser, ExprNode *sequence)
{
    ExprNode *node = parser_node(parser, NODE_INDEX, sequence);
    ExprNode *index = sees(parser, "]") ? unexpected(parser) : parse_bound(parser);
    if (takes(parser, ":")) {
        node->kind = NODE_SLICE;
        parser_add(parser, node, index);
        parser_add(parser, node, parse_bound(parser));
        index = takes(parser, ":") ? parse_bound(parser) : parser_constant(parser, value_none());
    }
    parser_add(parser, node, parse_tuple(parser, index, parse_expression));
    expect(parser, "]");
    return node;
}

static ExprNode *parse_primary(Parser *parser)
{
    ExprNode *node = parse_atom(parser);
    for (;;) {
        if (takes(parser, "("))
            node = parse_call(parser, node);
        else if (takes(parser, "["))
            node = parse_subscript(parser, node);
        else if (takes(parser, "."))
            node = parser_named(parser, NODE_ATTRIBUTE, take_name(parser), node);
        else
            return node;
    }
}

static ExprNode *parse_unary(Parser *parser)
{
    static const Operator signs[] = {OP_SUBTRACT, OP_ADD, OP_INVERT};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (!takes(parser, operator_spelling(signs[i])))
            continue;
        if (signs[i] == OP_SUBTRACT && sees_lowest_integer(parser))
            return parse_number(parser);
        return parser_operator(parser, signs[i], descend(parser, parse_unary), NULL);
    }
    ExprNode *base = parse_primary(parser);
    if (!takes(parser, "**"))
        return base;
    return parser_operator(parser, OP_POWER, base, descend(parser, parse_unary));
}

/* Returns the precedence of the next operator, from 1 up, or 0 if there is none. */
static int see_binary(const Parser *parser, Operator *op)
{
    static const int levels[] = {
        [OP_BIT_OR] = 1,      [OP_BIT_XOR] = 2,      [OP_BIT_AND] = 3,  [OP_SHIFT_LEFT] = 4,
        [OP_SHIFT_RIGHT] = 4, [OP_ADD] = 5,          [OP_SUBTRACT] = 5, [OP_MULTIPLY] = 6,
        [OP_DIVIDE] = 6,      [OP_FLOOR_DIVIDE] = 6, [OP_MODULO] = 6,   [OP_MATRIX_MULTIPLY] = 6};
    for (*op = OP_ADD; *op <= OP_MATRIX_MULTIPLY; (*op)++)
        if (sees(parser, operator_spelling(*op)))
            return levels[*op];
    return 0;
}

static ExprNode *parse_binary(Parser *parser, int least_level)
{
    ExprNode *left = parse_unary(parser);
    Operator op;
    for (int level; (level = see_binary(parser, &op)) >= least_level;) {
        lexer_next(&parser->lexer);
        left = parser_operator(parser, op, left, parse_binary(parser, level + 1));
    }
    return left;
}

static bool take_comparison(Parser *parser, Operator *op)
{
    if (takes(parser, "not")) {
        expect(parser, "in");
        *op = OP_NOT_IN;
        return true;
    }
    if (takes(parser, "is")) {
        *op = takes(parser, "not") ? OP_IS_NOT : OP_IS;
        return true;
    }
    for (*op = OP_LESS; *op <= OP_IN; (*op)++)
        if (takes(parser, operator_spelling(*op)))
            return true;
    return false;
}

static ExprNode *parse_not(Parser *parser)
{
    if (takes(parser, "not"))
        return parser_node(parser, NODE_NOT, descend(parser, parse_not));
    ExprNode *first = parse_binary(parser, 1), *chain = NULL;
    for (Operator op; take_comparison(parser, &op);) {
        chain = chain ? chain : parser_node(parser, NODE_COMPARE, first);
        parser_add(parser, chain, parse_binary(parser, 1))->last->comparison = op;
    }
    return chain ? chain : first;
}

static ExprNode *parse_chain(Parser *parser, ExprKind kind, const char *word,
                             ExprNode *(*parse)(Parser *))
{
    ExprNode *node = parse(parser);
    if (sees(parser, word))
        node = parser_node(parser, kind, node);
    while (takes(parser, word))
        parser_add(parser, node, parse(parser));
    return node;
}

static ExprNode *parse_and(Parser *parser)
{
    return parse_chain(parser, NODE_AND, "and", parse_not);
}

static ExprNode *parse_or(Parser *parser)
{
    return parse_chain(parser, NODE_OR, "or", parse_and);
}

/* Parses only far enough to tell a lambda from text that begins with that word. */
static ExprNode *parse_lambda(Parser *parser)
{
    while (!sees(parser, ":")) {
        if (!takes(parser, "*") && !takes(parser, "**"))
            takes(parser, "/");
        if (!sees(parser, ","))
            take_name(parser);
        if (takes(parser, "="))
            parse_expression(parser);
        if (!takes(parser, ","))
            break;
    }
    expect(parser, ":");
    parse_expression(parser);
    return parser_unsupported(parser, "lambda", NULL);
}

static ExprNode *parse_conditional(Parser *parser)
{
    if (takes(parser, "lambda"))
        return parse_lambda(parser);
    ExprNode *node = parse_or(parser);
    if (!takes(parser, "if"))
        return node;
    node = parser_node(parser, NODE_CONDITIONAL, node);
    parser_add(parser, node, parse_or(parser));
    expect(parser, "else");
    return parser_add(parser, node, parse_expression(parser));
}

static ExprNode *parse_expression(Parser *parser)
{
    return descend(parser, parse_conditional);
}

/* Parses all of `source`, which need not outlive the tree, as a part of what `outer` is parsing. */
static ExprNode *parser_read(const Parser *outer, const char *source)
{
    Parser parser = *outer;
    parser.lexer = (Lexer){outer->context, source, .has_variables = outer->lexer.has_variables};
    lexer_next(&parser.lexer);
    ExprNode *node = parse_tuple(&parser, parse_expression(&parser), parse_expression);
    return parser.lexer.token.kind == TOKEN_END ? node : unexpected(&parser);
}

ExprNode *tree_parse(ExprContext *context, const char *source, bool has_variables)
{
    Parser parser = {.lexer.has_variables = has_variables, .context = context};
    if (g_utf8_validate(source, -1, NULL))
        return parser_read(&parser, source);
    context_raise(context, "syntax error: the text is not UTF-8");
    return NULL;
}
