/* The first part of this file gives scalars the types of YAML 1.1, and the second builds the
 * tree. */
#include <math.h>
#include <string.h>
#include <yaml.h>

#include "base/error.h"
#include "base/number.h"
#include "spec/yaml_tree.h"

#define DIGITS "0123456789"

static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

/* Skips any places of base 60, as in `:30:05`. */
static const char *skip_sixtieths(const char *at)
{
    while (at[0] == ':' && g_ascii_isdigit(at[1]))
        at += at[1] <= '5' && g_ascii_isdigit(at[2]) ? 3 : 2;
    return at;
}

/* Returns the base of `*digits`, which has no sign, or 0 if it is no integer. It steps over the
 * base's prefix. */
static int integer_base(const char **digits)
{
    const char *text = *digits;
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'b')) {
        *digits += 2;
        if (text[1] == 'x')
            return is_made_of(*digits, DIGITS "abcdefABCDEF_") ? 16 : 0;
        return is_made_of(*digits, "01_") ? 2 : 0;
    }
    if (text[0] == '0')
        return is_made_of(text, "01234567_") ? 8 : 0;
    return g_ascii_isdigit(text[0]) && !*skip_sixtieths(text + strspn(text, DIGITS "_")) ? 10 : 0;
}

static Value resolve_integer(const char *text)
{
    const char *at = skip_sign(text);
    int base = integer_base(&at);
    if (!base)
        return value_missing();
    int sign = *text == '-' ? -1 : 1;
    int64_t total = 0;
    while (*at) {
        int scale = *at == ':' ? 60 : base;
        int place = *at == ':' ? 0 : g_ascii_xdigit_value(*at);
        if (*at++ == '_')
            continue;
        while (scale == 60 && g_ascii_isdigit(*at))
            place = place * 10 + g_ascii_digit_value(*at++);
        if (__builtin_mul_overflow(total, scale, &total) ||
            __builtin_add_overflow(total, sign * place, &total))
            return value_text(text);
    }
    return value_int(total);
}

/* A float needs its point, and its exponent needs a sign. */
static bool is_float(const char *text)
{
    const char *digits = skip_sign(text);
    if (!g_ascii_isdigit(*digits) && !(text[0] == '.' && g_ascii_isdigit(text[1])))
        return false;
    const char *whole_end = digits + strspn(digits, DIGITS "_");
    const char *point = skip_sixtieths(whole_end);
    if (*point != '.')
        return false;
    const char *end = point + 1 + strspn(point + 1, DIGITS "_");
    return !*end || (point == whole_end && g_ascii_tolower(*end) == 'e' &&
                     (end[1] == '+' || end[1] == '-') && is_made_of(end + 2, DIGITS));
}

static double read_float(const char *text)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    for (const char *at = skip_sign(text); *at; at++) {
        if (*at != '_')
            g_string_append_c(digits, *at);
    }
    const char *at;
    double total = number_scan(digits->str, &at);
    while (*at == ':')
        total = total * 60 + number_scan(at + 1, &at);
    return *text == '-' ? -total : total;
}

static bool is_date(const char *text)
{
    return strspn(text, DIGITS) == 4 && text[4] == '-' &&
           g_regex_match_simple("^\\d{4}-(\\d\\d-\\d\\d$|\\d\\d?-\\d\\d?[Tt \\t]+\\d\\d?:\\d\\d:)",
                                text, 0, 0);
}

static Value resolve_word(const char *text)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const trues[] = {"true", "True", "TRUE", "yes", "Yes",
                                        "YES",  "on",   "On",   "ON",  NULL};
    static const char *const falses[] = {"false", "False", "FALSE", "no",  "No",
                                         "NO",    "off",   "Off",   "OFF", NULL};
    static const char *const infinities[] = {".inf", ".Inf", ".INF", NULL};
    static const char *const nans[] = {".nan", ".NaN", ".NAN", NULL};
    if (g_strv_contains(nulls, text))
        return value_none();
    if (g_strv_contains(trues, text) || g_strv_contains(falses, text))
        return value_bool(g_strv_contains(trues, text));
    if (g_strv_contains(infinities, skip_sign(text)))
        return value_float(*text == '-' ? -INFINITY : INFINITY);
    return g_strv_contains(nans, text) ? value_float(NAN) : value_missing();
}

Value node_resolve_scalar(const char *text)
{
    Value integer = resolve_integer(text);
    if (integer.type != VALUE_MISSING)
        return integer;
    if (is_float(text))
        return value_float(read_float(text));
    return is_date(text) ? value_text(text) : resolve_word(text);
}

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event; /* the next one to use */
    const char *text, *path;
    NodeTree *tree;
    GHashTable *anchors; /* name to Node, once the node is complete */
} Loader;

static bool fail_at(const Loader *loader, int line, GError **error, const char *message)
{
    return fail_input(error, "%s:%d: %s", loader->path, line, message);
}

static int line_of_offset(const char *text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n';
    return line;
}

static char *copy_line(const char *text, int line)
{
    for (; line > 1 && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    return g_strndup(text, strcspn(text, "\n"));
}

static bool fail_syntax(const Loader *loader, GError **error)
{
    const yaml_parser_t *parser = &loader->parser;
    int line = parser->error == YAML_READER_ERROR
                   ? line_of_offset(loader->text, parser->problem_offset)
                   : (int)parser->problem_mark.line + 1;
    g_autofree char *text = copy_line(loader->text, line);
    g_autofree char *before = copy_line(loader->text, line - 1);
    if (strstr(text, "\u00a0") || strstr(before, "\u00a0"))
        return fail_at(loader, strstr(text, "\u00a0") ? line : line - 1, error,
                       "not valid YAML: it has a no-break space (use a plain space)");
    if (text[strspn(text, " -")] == '\t')
        return fail_at(loader, line, error,
                       "YAML does not allow tabs for indentation (use spaces)");
    g_autofree char *context = parser->context
                                   ? g_strdup_printf(" (%s that begins on line %zu)",
                                                     parser->context, parser->context_mark.line + 1)
                                   : g_strdup("");
    return fail_input(error, "%s:%d: not valid YAML: %s%s", loader->path, line,
                      parser->problem ? parser->problem : "out of memory", context);
}

static bool advance(Loader *loader, GError **error)
{
    yaml_event_delete(&loader->event);
    return yaml_parser_parse(&loader->parser, &loader->event) || fail_syntax(loader, error);
}

static int event_line(const Loader *loader)
{
    return (int)loader->event.start_mark.line + 1;
}

static Node *node_new(Loader *loader, NodeKind kind)
{
    Node *node = g_new(Node, 1);
    *node =
        (Node){.kind = kind, .line = event_line(loader), .bytes = 1, .depth = kind != NODE_SCALAR};
    g_ptr_array_add(loader->tree->nodes, node);
    return node;
}

static void node_free(void *data)
{
    Node *node = data;
    g_free(node->items);
    g_free(node->keys);
    g_free(node);
}

static void set_anchor(Loader *loader, Node *node, const char *anchor)
{
    node->anchored = anchor;
    if (anchor)
        g_hash_table_insert(loader->anchors, g_strdup(anchor), node);
}

/* Only !!str changes what a node means. The other standard tags say what it looks like anyway. */
static bool check_tag(const Loader *loader, const yaml_char_t *tag, GError **error)
{
    static const char *const known[] = {"!",          YAML_STR_TAG,   YAML_INT_TAG,
                                        YAML_SEQ_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                        YAML_MAP_TAG, YAML_NULL_TAG,  NULL};
    return !tag || g_strv_contains(known, (const char *)tag) ||
           fail_input(error, "%s:%d: the tag %s is not supported (put text with ! in quotes)",
                      loader->path, event_line(loader), (const char *)tag);
}

static const Node *load_scalar(Loader *loader, GError **error)
{
    const char *text = (const char *)loader->event.data.scalar.value;
    const yaml_char_t *tag = loader->event.data.scalar.tag;
    size_t length = loader->event.data.scalar.length;
    if (!check_tag(loader, tag, error))
        return NULL;
    if (strlen(text) != length) {
        fail_at(loader, event_line(loader), error, "text cannot hold a NUL character");
        return NULL;
    }
    Node *node = node_new(loader, NODE_SCALAR);
    node->text = g_string_chunk_insert(loader->tree->texts, text);
    node->bytes += (int)MIN(length, NODE_MAX_BYTES);
    node->quoted = tag ? g_str_equal(tag, YAML_STR_TAG)
                       : loader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    set_anchor(loader, node, (const char *)loader->event.data.scalar.anchor);
    return node;
}

static const Node *load_alias(const Loader *loader, GError **error)
{
    const char *name = (const char *)loader->event.data.alias.anchor;
    const Node *node = g_hash_table_lookup(loader->anchors, name);
    if (!node)
        fail_input(error, "%s:%d: *%s has no anchor before it (put text with * in quotes)",
                   loader->path, event_line(loader), name);
    return node;
}

/* These are the entries of a map that is being built. As in a Python dict, a key keeps its first
 * place and its last value. */
typedef struct {
    GPtrArray *keys, *items;
    GHashTable *places; /* key to 1 + index */
} Entries;

static void entries_set(Entries *entries, const Node *key, const Node *item)
{
    unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(entries->places, key->text));
    if (place) {
        entries->items->pdata[place - 1] = (void *)item;
        return;
    }
    g_ptr_array_add(entries->keys, (void *)key);
    g_ptr_array_add(entries->items, (void *)item);
    g_hash_table_insert(entries->places, (void *)key->text, GUINT_TO_POINTER(entries->keys->len));
}

/* In a list of maps the earlier ones win, so they go in last. */
static bool entries_merge(Entries *entries, const Node *source)
{
    bool list = source->kind == NODE_LIST;
    for (int i = list ? source->count - 1 : 0; i >= 0; i--) {
        const Node *map = list ? source->items[i] : source;
        if (map->kind != NODE_MAP)
            return false;
        for (int k = 0; k < map->count; k++)
            entries_set(entries, map->keys[k], map->items[k]);
    }
    return true;
}

static bool is_merge_key(const Node *key)
{
    return !key->quoted && g_str_equal(key->text, "<<");
}

/* `pairs` holds keys and values in turn. What is merged comes before the map's own keys. */
static bool entries_fill(Entries *entries, const GPtrArray *pairs, const Loader *loader,
                         GError **error)
{
    for (unsigned i = 0; i < pairs->len; i += 2) {
        const Node *key = pairs->pdata[i];
        if (key->kind != NODE_SCALAR)
            return fail_at(loader, key->line, error,
                           "a list or a map cannot be a key (put text with [ or { in quotes)");
        if (is_merge_key(key) && !entries_merge(entries, pairs->pdata[i + 1]))
            return fail_at(loader, key->line, error, "<< takes a map or a list of maps");
    }
    for (unsigned i = 0; i < pairs->len; i += 2) {
        if (!is_merge_key(pairs->pdata[i]))
            entries_set(entries, pairs->pdata[i], pairs->pdata[i + 1]);
    }
    return true;
}

static void note_repeated_key(NodeTree *tree, const GPtrArray *pairs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < pairs->len && !tree->repeat.key; i += 2) {
        const Node *key = pairs->pdata[i];
        if (is_merge_key(key))
            continue;
        const Node *first = g_hash_table_lookup(seen, key->text);
        if (first) {
            tree->repeat.key = key;
            tree->repeat.first_line = first->line;
        }
        g_hash_table_insert(seen, (void *)key->text, (void *)key);
    }
}

static bool fill_map(Node *map, const GPtrArray *pairs, const Loader *loader, GError **error)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    Entries entries = {g_ptr_array_new(), g_ptr_array_new(), places};
    bool ok = entries_fill(&entries, pairs, loader, error);
    if (ok)
        note_repeated_key(loader->tree, pairs);
    map->count = (int)entries.keys->len;
    map->keys = (const Node **)g_ptr_array_free(entries.keys, false);
    map->items = (const Node **)g_ptr_array_free(entries.items, false);
    return ok;
}

static bool check_limits(const Loader *loader, int bytes, int depth, GError **error)
{
    if (depth > NODE_MAX_DEPTH)
        return fail_input(error, "%s:%d: nested more than %d deep, which is the limit",
                          loader->path, event_line(loader), NODE_MAX_DEPTH);
    return bytes <= NODE_MAX_BYTES ||
           fail_input(error, "%s:%d: larger than the limit of %d MiB with its aliases expanded",
                      loader->path, event_line(loader), NODE_MAX_BYTES >> 20);
}

static const Node *load_node(Loader *loader, int depth, GError **error);

static bool load_children(Loader *loader, Node *parent, int depth, GPtrArray *children,
                          GError **error)
{
    while (check_limits(loader, parent->bytes, depth + parent->depth, error) &&
           advance(loader, error)) {
        if (loader->event.type == YAML_SEQUENCE_END_EVENT ||
            loader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        const Node *child = load_node(loader, depth + 1, error);
        if (!child)
            return false;
        g_ptr_array_add(children, (void *)child);
        parent->bytes += child->bytes;
        parent->depth = (short)MAX(parent->depth, child->depth + 1);
    }
    return false;
}

static const Node *load_collection(Loader *loader, int depth, GError **error)
{
    const yaml_event_t *event = &loader->event;
    bool map = event->type == YAML_MAPPING_START_EVENT;
    g_autofree char *anchor = g_strdup(
        (const char *)(map ? event->data.mapping_start.anchor : event->data.sequence_start.anchor));
    const yaml_char_t *tag = map ? event->data.mapping_start.tag : event->data.sequence_start.tag;
    Node *node = node_new(loader, map ? NODE_MAP : NODE_LIST);
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    if (!check_tag(loader, tag, error) || !load_children(loader, node, depth, children, error))
        return NULL;
    set_anchor(loader, node, anchor);
    if (map)
        return fill_map(node, children, loader, error) ? node : NULL;
    node->count = (int)children->len;
    node->items = (const Node **)g_ptr_array_steal(children, NULL);
    return node;
}

/* Loads the node that begins at the current event, inside `depth` others. */
static const Node *load_node(Loader *loader, int depth, GError **error)
{
    if (loader->event.type == YAML_SCALAR_EVENT)
        return load_scalar(loader, error);
    if (loader->event.type == YAML_ALIAS_EVENT)
        return load_alias(loader, error);
    return load_collection(loader, depth, error);
}

/* Steps over the end of a stream's start or of a document, and then over a document's start. */
static bool find_document(Loader *loader, bool *found, GError **error)
{
    if (!advance(loader, error))
        return false;
    if (!advance(loader, error))
        return false;
    *found = loader->event.type == YAML_DOCUMENT_START_EVENT;
    return true;
}

static bool load_stream(Loader *loader, GError **error)
{
    static const Node empty = {.kind = NODE_SCALAR, .line = 1, .text = ""};
    loader->tree->root = &empty;
    bool found;
    if (!find_document(loader, &found, error))
        return false;
    if (!found)
        return true;
    loader->tree->root = advance(loader, error) ? load_node(loader, 0, error) : NULL;
    if (!loader->tree->root || !find_document(loader, &found, error))
        return false;
    return !found || fail_at(loader, event_line(loader), error,
                             "a second YAML document begins here (give each a file of its own)");
}

NodeTree *node_tree_new(const char *text, const char *path, GError **error)
{
    g_autoptr(NodeTree) tree = g_new0(NodeTree, 1);
    tree->nodes = g_ptr_array_new_with_free_func(node_free);
    tree->texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Loader loader = {.text = text, .path = path, .tree = tree, .anchors = anchors};
    if (!yaml_parser_initialize(&loader.parser)) {
        fail_work(error, "%s: out of memory", path);
        return NULL;
    }
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text, strlen(text));
    bool ok = load_stream(&loader, error);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    return ok ? g_steal_pointer(&tree) : NULL;
}

bool node_tree_check_keys(const NodeTree *tree, const char *path, GError **error)
{
    const Node *key = tree->repeat.key;
    return !key || fail_input(error, "%s:%d: %s is given twice, first on line %d (keep one)", path,
                              key->line, key->text, tree->repeat.first_line);
}

void node_tree_free(NodeTree *tree)
{
    if (!tree)
        return;
    g_ptr_array_unref(tree->nodes);
    g_string_chunk_free(tree->texts);
    g_free(tree);
}

const Node *node_get(const Node *map, const char *key)
{
    for (int i = 0; map->kind == NODE_MAP && i < map->count; i++) {
        if (g_str_equal(map->keys[i]->text, key))
            return map->items[i];
    }
    return NULL;
}

bool node_equal(const Node *a, const Node *b)
{
    if (a->kind != b->kind || a->count != b->count || g_strcmp0(a->text, b->text))
        return false;
    for (int i = 0; i < a->count; i++) {
        if (!node_equal(a->items[i], b->items[i]) ||
            (a->kind == NODE_MAP && !node_equal(a->keys[i], b->keys[i])))
            return false;
    }
    return true;
}

const char *node_describe(const Node *node)
{
    if (node->kind != NODE_SCALAR)
        return node->kind == NODE_LIST ? "a list" : "a map";
    return node_is_null(node) ? "nothing" : "a single value";
}

static Value resolve(const Node *node)
{
    return node->kind != NODE_SCALAR || node->quoted ? value_missing()
                                                     : node_resolve_scalar(node->text);
}

bool node_is_null(const Node *node)
{
    return resolve(node).type == VALUE_NONE;
}

Value node_value(const Node *scalar)
{
    Value value = resolve(scalar);
    return value.type == VALUE_MISSING ? value_text(scalar->text) : value;
}

bool node_is_string(const Node *node)
{
    return node->kind == NODE_SCALAR && resolve(node).type == VALUE_MISSING;
}
