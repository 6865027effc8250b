#include "expr/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "expr/function.h"

static void append_escaped(GString *out, gunichar c, char quote, bool ascii)
{
    const char *named = c < 0x80 ? strchr("\t\n\r", (int)c) : NULL;
    if (named)
        g_string_append_printf(out, "\\%c", "tnr"[strcspn("\t\n\r", named)]);
    else if (c == '\\' || c == (gunichar)quote)
        g_string_append_printf(out, "\\%c", (char)c);
    else if (c == ' ' || (g_unichar_isprint(c) && !g_unichar_isspace(c) && (!ascii || c < 0x80)))
        g_string_append_unichar(out, c);
    else if (c <= 0xff)
        g_string_append_printf(out, "\\x%02x", c);
    else
        g_string_append_printf(out, c <= 0xffff ? "\\u%04x" : "\\U%08x", c);
}

static void append_quoted(ExprContext *context, GString *out, const char *text, bool ascii)
{
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(out, quote);
    for (const char *at = valid; *at && context_spend(context, 20); at = g_utf8_next_char(at))
        append_escaped(out, g_utf8_get_char(at), quote, ascii);
    g_string_append_c(out, quote);
}

static void append_repr(ExprContext *context, GString *out, Value value, bool ascii, int depth)
{
    if (!context_may_descend(context, depth) || !context_text_fits(context, out->len))
        return;
    if (value.type == VALUE_TEXT) {
        append_quoted(context, out, value.text, ascii);
    } else if (value.type != VALUE_LIST) {
        context_spend(context, value.type == VALUE_FLOAT ? STEPS_FOR_DIGITS : 4);
        value_append(out, value);
    } else if (list_can_join(value)) {
        bool tuple = value.list->kind == LIST_TUPLE;
        g_string_append_c(out, tuple ? '(' : '[');
        for (int64_t i = 0; i < value.list->count && context_spend(context, 4); i++) {
            g_string_append(out, i ? ", " : "");
            append_repr(context, out, value.list->items[i], ascii, depth + 1);
        }
        g_string_append(out, !tuple ? "]" : value.list->count == 1 ? ",)" : ")");
    } else {
        context_refuse(context, "turning %s into text is not supported", list_type_name(value));
    }
}

Value format_convert(ExprContext *context, Value value, char conversion)
{
    if (value.type == VALUE_TEXT && conversion == 's')
        return value;
    g_autoptr(GString) out = g_string_new(NULL);
    append_repr(context, out, value, conversion == 'a', 0);
    return context_text(context, out->str, out->len);
}

/* A format spec or a % directive. A character that was not given is zero. */
typedef struct {
    gunichar fill;
    char align, sign, separator, type;
    bool alternate, zero_padded, no_negative_zero;
    int width, precision; /* a precision that was not given is -1 */
} Layout;

static bool is_one_of(char c, const char *choices)
{
    return c && strchr(choices, c);
}

static char take_one_of(const char **at, const char *choices)
{
    if (!is_one_of(**at, choices))
        return '\0';
    return *(*at)++;
}

static int take_count(ExprContext *context, const char **at)
{
    int count = 0;
    for (; g_ascii_isdigit(**at) && context_text_fits(context, (size_t)count); (*at)++)
        count = count * 10 + (**at - '0');
    return count;
}

static void append_fill(GString *out, const Layout *layout, long count)
{
    for (long i = 0; i < count; i++)
        g_string_append_unichar(out, layout->fill ? layout->fill : ' ');
}

/* `prefix` is a number's sign and base, which = alignment keeps apart from its digits. */
static void append_aligned(ExprContext *context, GString *out, const Layout *layout,
                           const char *prefix, const char *body)
{
    long room = layout->width - (long)strlen(prefix) - g_utf8_strlen(body, (gssize)strlen(body));
    long before = layout->align == '>' ? room : layout->align == '^' ? room / 2 : 0;
    long within = layout->align == '=' ? room : 0;
    if (!context_spend(context, 20 + 2 * (int64_t)layout->width))
        return;
    append_fill(out, layout, before);
    g_string_append(out, prefix);
    append_fill(out, layout, within);
    g_string_append(out, body);
    append_fill(out, layout, room - before - within);
}

static void append_text(ExprContext *context, GString *out, const Layout *layout, const char *text)
{
    const char *end = text;
    context_strlen(context, text);
    for (int count = 0; *end && count != layout->precision; count++)
        end = g_utf8_find_next_char(end, NULL);
    g_autofree char *kept = g_strndup(text, (size_t)(end - text));
    append_aligned(context, out, layout, "", kept);
}

/* Puts separators into the leading digits of `body`, and pads those with zeros up to `width`. */
static void group_digits(GString *body, const Layout *layout, long width)
{
    bool decimal = !is_one_of(layout->type, "boxX");
    size_t digits = decimal ? strspn(body->str, "0123456789") : body->len;
    if (!digits)
        return;
    g_autoptr(GString) reversed = g_string_new(NULL);
    width -= (long)(body->len - digits);
    for (size_t i = 0; i < digits || (long)reversed->len < width; i++) {
        if (i && i % (decimal ? 3 : 4) == 0)
            g_string_append_c(reversed, layout->separator);
        g_string_append_c(reversed, i < digits ? body->str[digits - 1 - i] : '0');
    }
    g_string_prepend(g_string_erase(body, 0, (gssize)digits), g_strreverse(reversed->str));
}

static void append_signed(ExprContext *context, GString *out, const Layout *layout, bool negative,
                          GString *body)
{
    char prefix[4] = {0}, *end = prefix;
    if (negative || is_one_of(layout->sign, "+ "))
        *end++ = (char)(negative ? '-' : layout->sign);
    if (layout->alternate && is_one_of(layout->type, "boxX")) {
        *end++ = '0';
        *end++ = layout->type;
    }
    bool zeros = layout->fill == '0' && layout->align == '=';
    if (layout->separator)
        group_digits(body, layout, zeros ? layout->width - (end - prefix) : 0);
    if (is_one_of(layout->type, "XEFG"))
        for (char *at = body->str; *at; at++)
            *at = g_ascii_toupper(*at);
    append_aligned(context, out, layout, prefix, body->str);
}

static void append_integer(ExprContext *context, GString *out, const Layout *layout, int64_t number)
{
    g_autoptr(GString) body = g_string_new(NULL);
    if (layout->type == 'c') {
        context_append_character(context, body, number);
    } else {
        unsigned base = layout->type == 'b' ? 2 : layout->type == 'o' ? 8 : 10;
        base = is_one_of(layout->type, "xX") ? 16 : base;
        uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
        for (; rest || (int)body->len < MAX(layout->precision, 1); rest /= base)
            g_string_append_c(body, "0123456789abcdef"[rest % base]);
        g_strreverse(body->str);
        context_spend(context, (int64_t)body->len);
    }
    append_signed(context, out, layout, number < 0, body);
}

/* `type` is 'e' or 'f'. */
static void print_float(GString *body, double number, char type, int precision)
{
    char format[16];
    g_snprintf(format, sizeof format, "%%.%d%c", precision, type);
    g_string_set_size(body, (size_t)precision + 320);
    g_ascii_formatd(body->str, (int)body->len, format, number);
    g_string_truncate(body, strlen(body->str));
}

/* Prints as C's %g does. With no type, fixed notation keeps a digit after the point. */
static void print_general(GString *body, double number, const Layout *layout, int digits)
{
    print_float(body, number, 'e', digits - 1);
    int exponent = (int)strtol(strchr(body->str, 'e') + 1, NULL, 10);
    bool fixed = exponent >= -4 && exponent < digits - !layout->type;
    if (fixed)
        print_float(body, number, 'f', digits - 1 - exponent);
    if (layout->alternate || !strchr(body->str, '.'))
        return;
    size_t end = strcspn(body->str, "e"), kept = end;
    while (body->str[kept - 1] == '0')
        kept--;
    if (body->str[kept - 1] == '.')
        kept = fixed && !layout->type ? kept + 1 : kept - 1;
    g_string_erase(body, (gssize)kept, (gssize)(end - kept));
}

static void print_magnitude(GString *body, double number, const Layout *layout)
{
    int precision = layout->precision < 0 ? 6 : layout->precision;
    if (!isfinite(number) || (!layout->type && layout->precision < 0))
        number_append(body, number);
    else if (is_one_of(layout->type, "eEfF%"))
        print_float(body, number, is_one_of(layout->type, "eE") ? 'e' : 'f', precision);
    else
        print_general(body, number, layout, MAX(precision, 1));
    if (layout->alternate && isfinite(number) && !strchr(body->str, '.'))
        g_string_insert_c(body, (gssize)strcspn(body->str, "e"), '.');
}

static void append_float(ExprContext *context, GString *out, const Layout *layout, double number)
{
    g_autoptr(GString) body = g_string_new(NULL);
    print_magnitude(body, fabs(number) * (layout->type == '%' ? 100 : 1), layout);
    context_spend(context, STEPS_FOR_DIGITS + 4 * ((int64_t)body->len + layout->precision));
    bool dropped_sign = layout->no_negative_zero && g_ascii_strtod(body->str, NULL) == 0;
    if (layout->type == '%')
        g_string_append_c(body, '%');
    append_signed(context, out, layout, signbit(number) && !isnan(number) && !dropped_sign, body);
}

/* Parses [[fill]align][sign][z][#][0][width][separator][.precision][type]. */
static bool parse_spec(ExprContext *context, const char *at, Layout *layout)
{
    const char *second = g_utf8_find_next_char(at, NULL);
    if (is_one_of(*second, "<>^=") && g_utf8_validate(at, second - at, NULL)) {
        layout->fill = g_utf8_get_char(at);
        at = second;
    }
    layout->align = take_one_of(&at, "<>^=");
    layout->sign = take_one_of(&at, "+- ");
    layout->no_negative_zero = take_one_of(&at, "z");
    layout->alternate = take_one_of(&at, "#");
    layout->zero_padded = !layout->fill && take_one_of(&at, "0");
    if (layout->zero_padded)
        layout->fill = '0';
    layout->width = take_count(context, &at);
    layout->separator = take_one_of(&at, ",_");
    if (at[0] == '.' && g_ascii_isdigit(at[1]) && take_one_of(&at, "."))
        layout->precision = take_count(context, &at);
    layout->type = take_one_of(&at, "sbcdoxXneEfFgG%");
    return !*at && context_text_fits(context, (size_t)MAX(layout->width, layout->precision));
}

static bool prints_as_integer(const Layout *layout, Value value)
{
    return is_integer(value) && !is_one_of(layout->type, "eEfFgG%");
}

static bool spec_suits(const Layout *layout, Value value)
{
    if (layout->separator && is_one_of(layout->type, layout->separator == ',' ? "cnboxX" : "cn"))
        return false;
    if (value.type == VALUE_TEXT)
        return (!layout->type || layout->type == 's') && !layout->sign && !layout->alternate &&
               !layout->no_negative_zero && !layout->separator && layout->align != '=';
    if (prints_as_integer(layout, value))
        return layout->type != 's' && layout->precision < 0 && !layout->no_negative_zero &&
               (layout->type != 'c' || (!layout->sign && !layout->alternate));
    return value_is_number(value) && !is_one_of(layout->type, "sbcdoxX");
}

Value format_with_spec(ExprContext *context, Value value, const char *spec)
{
    if (!*spec)
        return format_convert(context, value, 's');
    Layout layout = {.precision = -1};
    if (!parse_spec(context, spec, &layout) || !spec_suits(&layout, value))
        return context_raise(context, "'%.40s' is no format for %s", spec, list_type_name(value));
    if (!layout.align)
        layout.align = (char)(value.type == VALUE_TEXT ? '<' : layout.zero_padded ? '=' : '>');

    g_autoptr(GString) out = g_string_new(NULL);
    if (value.type == VALUE_TEXT)
        append_text(context, out, &layout, value.text);
    else if (prints_as_integer(&layout, value))
        append_integer(context, out, &layout, value.i);
    else
        append_float(context, out, &layout, value_as_double(value));
    return context_text(context, out->str, out->len);
}

/* This is the state of one evaluation of the % operator. */
typedef struct {
    ExprContext *context;
    const char *at;
    const Value *arguments;
    int64_t arguments_left;
} Template;

static Value take_argument(Template *template)
{
    if (!template->arguments_left)
        return context_raise(template->context, "too few arguments for the format");
    template->arguments_left--;
    return *template->arguments++;
}

/* Reads a width or a precision, which is digits or a star that stands for an argument. */
static int take_size(Template *template)
{
    if (!take_one_of(&template->at, "*"))
        return take_count(template->context, &template->at);
    int64_t size = function_integer(template->context, take_argument(template));
    return (int)CLAMP(size, -MAX_TEXT_BYTES - 1, MAX_TEXT_BYTES + 1);
}

/* Parses [flags][width][.precision][length]type. */
static Layout parse_directive(Template *template)
{
    const char *flags = template->at;
    size_t count = strspn(flags, "-+ #0");
    template->at += count;
    Layout layout = {.width = take_size(template), .precision = -1};
    if (take_one_of(&template->at, ".")) {
        int precision = take_size(template);
        layout.precision = MAX(precision, 0);
    }
    take_one_of(&template->at, "hlL");
    layout.type = take_one_of(&template->at, "sracdiuoxXeEfFgG");
    layout.align = (char)(memchr(flags, '-', count) || layout.width < 0 ? '<' : '>');
    layout.width = abs(layout.width);
    if (is_one_of(layout.type, "srac"))
        return layout;
    layout.sign = (char)(memchr(flags, '+', count) ? '+' : memchr(flags, ' ', count) ? ' ' : '-');
    layout.alternate = memchr(flags, '#', count);
    if (memchr(flags, '0', count) && layout.align == '>') {
        layout.fill = '0';
        layout.align = '=';
    }
    return layout;
}

static void append_directive(ExprContext *context, GString *out, Layout layout, Value value)
{
    if (is_one_of(layout.type, "sra")) {
        value = format_convert(context, value, layout.type);
        if (!stopped(value))
            append_text(context, out, &layout, value.text);
    } else if (is_one_of(layout.type, "eEfFgG")) {
        append_float(context, out, &layout, function_real(context, value));
    } else if (layout.type == 'c' && value.type == VALUE_TEXT &&
               list_length(context, value).i == 1) {
        append_aligned(context, out, &layout, "", value.text);
    } else {
        if (value.type == VALUE_FLOAT && is_one_of(layout.type, "diu"))
            value = function_truncate(context, value.f);
        append_integer(context, out, &layout, function_integer(context, value));
    }
}

static void fill_template(Template *template, GString *out)
{
    ExprContext *context = template->context;
    while (*template->at && context_text_fits(context, out->len)) {
        char c = *template->at++;
        if (c != '%' || take_one_of(&template->at, "%")) {
            g_string_append_c(out, c);
            continue;
        }
        Layout layout = parse_directive(template);
        if (!layout.type)
            context_raise(context, "a %% in the format is not followed by a type, such as d");
        Value value = take_argument(template);
        if (context_text_fits(context, (size_t)MAX(layout.width, layout.precision)))
            append_directive(context, out, layout, value);
    }
}

Value format_percent(ExprContext *context, const char *template, Value arguments)
{
    bool tuple = is_list(arguments, LIST_TUPLE);
    Template placeholders = {context, template, tuple ? arguments.list->items : &arguments,
                             tuple ? arguments.list->count : 1};
    g_autoptr(GString) out = g_string_new(NULL);
    context_strlen(context, template);
    fill_template(&placeholders, out);
    /* Python takes these for mappings, which need not be used. */
    bool optional = is_list(arguments, LIST_LIST) || is_list(arguments, LIST_RANGE);
    if (placeholders.arguments_left && !optional)
        return context_raise(context, "too many arguments for the format");
    return context_text(context, out->str, out->len);
}
