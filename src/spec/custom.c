/* How custom kernels join the search space.
 *
 * custom_read collects the files. A file may have a header, which is YAML between `---` and `...`
 * in a comment, with the constants that it was written for, its rules and its own parameters.
 * custom_add_points lists the spec's problems as groups that do not overlap. For each kernel whose
 * constants fit, it adds a copy of those groups, with the parameter `custom` set to the kernel's
 * name. */
#include "spec/custom.h"

#include <glob.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "spec/keys.h"
#include "spec/reader.h"
#include "spec/source.h"
#include "spec/values.h"

typedef struct {
    GArray *constants, *params; /* groups, whose axes have one value each */
    GArray *rules;              /* of Formula; each passes at the points of other kernels */
} CustomHeader;

static void custom_free(void *data)
{
    Custom *custom = data;
    g_free(custom->path);
    g_free(custom->where);
    g_strfreev(custom->rules);
    g_free(custom);
}

static GPtrArray *customs_of(Space *space)
{
    if (!space->customs)
        space->customs = g_ptr_array_new_with_free_func(custom_free);
    return space->customs;
}

const Custom *custom_add_file(const SpecReader *reader, const Node *node, const char *path,
                              bool named)
{
    GPtrArray *customs = customs_of(reader->spec->space);
    g_autofree char *absolute = g_canonicalize_filename(path, reader->spec->work_dir);
    for (unsigned i = 0; i < customs->len; i++) {
        Custom *earlier = customs->pdata[i];
        if (g_str_equal(earlier->path, absolute)) {
            earlier->named |= named;
            return earlier;
        }
    }
    Custom *custom = g_new(Custom, 1);
    *custom = (Custom){source_stem(path), g_steal_pointer(&absolute), reader_where(reader, node),
                       named, NULL};
    g_ptr_array_add(customs, custom);
    return custom;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_matches(const SpecReader *reader, const Node *node)
{
    g_autofree char *dir = source_folder_of(reader->path, reader->spec->work_dir);
    g_autoptr(GString) literal = g_string_new(NULL);
    for (const char *at = dir; *at; at++)
        g_string_append_printf(literal, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    g_autofree char *pattern = g_canonicalize_filename(node->text, literal->str);
    glob_t found = {0};
    if (glob(pattern, GLOB_NOSORT, NULL, &found))
        reader_warn(reader, node, "no file matches %s", node->text);
    else
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (g_file_test(found.gl_pathv[i], G_FILE_TEST_IS_REGULAR))
            custom_add_file(reader, node, found.gl_pathv[i], false);
    }
    globfree(&found);
}

bool custom_read(const SpecReader *reader, const Node *node, GError **error)
{
    customs_of(reader->spec->space);
    for (int i = 0; i < reader_count(node); i++) {
        const Node *item = reader_item(node, i);
        g_autofree char *path = reader_path(reader, item, error);
        if (!path)
            return false;
        if (strpbrk(item->text, "*?[") && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            add_matches(reader, item);
        else
            custom_add_file(reader, item, path, true);
    }
    return true;
}

const Custom *custom_at(const Spec *spec, unsigned index)
{
    const GPtrArray *customs = spec->space->customs;
    return customs && index < customs->len ? customs->pdata[index] : NULL;
}

const char *custom_source(const Spec *spec, const Point *point, const char *usual)
{
    Value name = custom_at(spec, 0) ? point_get(point, PARAM_CUSTOM) : value_missing();
    const Custom *custom;
    for (unsigned i = 0; name.type == VALUE_TEXT && (custom = custom_at(spec, i)); i++) {
        if (g_str_equal(custom->name, name.text))
            return custom->path;
    }
    return usual;
}

Point *custom_strip(const Spec *spec, const Point *point)
{
    Point *stripped = point_copy(point);
    if (!custom_source(spec, point, NULL))
        return stripped;
    stripped->count = 0;
    for (int i = 0; i < point->count; i++) {
        if (!g_str_equal(point->bindings[i].param.name, PARAM_CUSTOM))
            stripped->bindings[stripped->count++] = point->bindings[i];
    }
    return stripped;
}

#define LEADER "[ \\t]*(?:/\\*+|\\*|//+|#+|;+)?"

/* Returns the header without its comment leaders, on the lines that it has in the file, or NULL if
 * there is none. Within a block comment or a docstring the lines may have no leader. */
static char *extract_header(const char *text)
{
    g_auto(GStrv) lines = g_regex_split_simple("\r?\n", text, 0, 0);
    g_autoptr(GRegex) mark =
        g_regex_new("^(" LEADER ")[ \\t]*(---|\\.\\.\\.)[ \\t]*(?:\\*/)?[ \\t]*$", 0, 0, NULL);
    g_autoptr(GRegex) leader = g_regex_new("^[ \\t]*(?:\\*|//+|#+|;+)", 0, 0, NULL);
    g_autoptr(GString) yaml = g_string_new(NULL);
    bool inside = false, led = false;
    for (char **line = lines; *line; line++) {
        bool is_mark = g_regex_match(mark, *line, 0, NULL);
        if (is_mark && strstr(*line, "---")) {
            gsize before = line - lines;
            memset(g_string_set_size(yaml, before)->str, '\n', before);
            inside = true;
            led = g_regex_match(leader, *line, 0, NULL);
        } else if (is_mark && inside) {
            return g_strdup(yaml->str);
        } else if (inside) {
            g_autofree char *bare = g_regex_replace_literal(leader, *line, -1, 0, "", 0, NULL);
            g_string_append(yaml, led || strstr(*line, " * ") == *line ? bare : *line);
        }
        g_string_append_c(yaml, '\n');
    }
    return NULL;
}

bool custom_read_fixed(const SpecReader *reader, const Node *node, GArray *group, GError **error)
{
    if (!reader_expect(reader, node, NODE_MAP, "a map such as {BM: 8}", error))
        return false;
    for (int i = 0; i < node->count; i++) {
        Param param;
        g_autoptr(GArray) values = space_parse_param(node->keys[i]->text, &param, error)
                                       ? values_from_node(node->items[i], error)
                                       : NULL;
        if (!values)
            return reader_blame(reader, node->keys[i], error);
        if (values->len != 1 || group_find(group, param.name))
            return reader_fail(reader, node->keys[i], error, "%s must have one value", param.name);
        group_add(group, param, values);
    }
    return true;
}

/* Rewrites the rule so that it passes at the points of every other kernel. */
static bool confine_rule(Formula *rule, const char *name, GError **error)
{
    g_autoptr(GString) quoted = g_string_new(name);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "'", "\\'", 0);
    g_autofree char *text =
        g_strdup_printf(PARAM_CUSTOM " != '%s' or (%s)", quoted->str, expr_source(rule->expr));
    expr_free(rule->expr);
    rule->expr = expr_new(text, error);
    return rule->expr || fail_within(error, "%s", rule->where);
}

static bool read_rules(const SpecReader *reader, const Node *node, const char *name, GArray *rules,
                       GError **error)
{
    for (int i = 0; i < reader_count(node); i++) {
        Formula rule;
        if (!reader_formula(reader, reader_item(node, i), &rule, error))
            return false;
        g_array_append_val(rules, rule);
        if (!confine_rule(&g_array_index(rules, Formula, rules->len - 1), name, error))
            return false;
    }
    return true;
}

static bool read_entry(CustomHeader *header, const SpecReader *reader, const Node *node,
                       const char *name, GError **error)
{
    if (g_str_equal(reader->key, "rules"))
        return read_rules(reader, node, name, header->rules, error);
    if (g_str_equal(reader->key, "constants"))
        return custom_read_fixed(reader, node, header->constants, error);
    if (g_str_equal(reader->key, "params"))
        return custom_read_fixed(reader, node, header->params, error);
    reader_warn(reader, node, "unknown key, ignored (expected constants, rules or params)");
    return true;
}

static bool read_header(CustomHeader *header, Spec *spec, const Custom *custom, const char *yaml,
                        GError **error)
{
    g_autoptr(NodeTree) tree = node_tree_new(yaml, custom->path, error);
    if (!tree)
        return false;
    const Node *root = tree->root;
    if (root->kind != NODE_MAP && !node_is_null(root))
        return fail_input(error, "%s:%d: expected constants, rules or params, found %s",
                          custom->path, root->line, node_describe(root));
    for (int i = 0; i < root->count; i++) {
        SpecReader reader = {spec, NULL, custom->path, root->keys[i]->text};
        if (!node_is_null(root->items[i]) &&
            !read_entry(header, &reader, root->items[i], custom->name, error))
            return false;
    }
    return true;
}

static void custom_header_free(CustomHeader *header)
{
    g_array_unref(header->constants);
    g_array_unref(header->params);
    g_array_unref(header->rules);
    g_free(header);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CustomHeader, custom_header_free)

/* The header is empty for a file that has none, or does not exist. */
static CustomHeader *custom_header_read(Spec *spec, const Custom *custom, GError **error)
{
    g_autoptr(CustomHeader) header = g_new(CustomHeader, 1);
    *header = (CustomHeader){group_new(), group_new(), g_array_new(false, false, sizeof(Formula))};
    g_array_set_clear_func(header->rules, (GDestroyNotify)formula_clear);
    if (!g_file_test(custom->path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&header);
    /* The file is not decoded, since a compiler takes bytes that are not UTF-8, and a program may
     * be a binary. */
    g_autofree char *bytes = file_read(custom->path, G_MAXINT, NULL, error);
    if (!bytes)
        return NULL;
    g_autofree char *text =
        g_utf8_make_valid(bytes + (g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0), -1);
    g_autofree char *yaml = extract_header(text);
    return !yaml || read_header(header, spec, custom, yaml, error) ? g_steal_pointer(&header)
                                                                   : NULL;
}

/* `*theirs` is missing if a problem lacks the name. */
static bool find_difference(const GPtrArray *problems, const char *name, Value ours, Value *theirs)
{
    for (unsigned g = 0; g < problems->len; g++) {
        const Axis *axis = group_find(problems->pdata[g], name);
        *theirs = value_missing();
        if (!axis)
            return true;
        for (unsigned i = 0; i < axis->values->len; i++) {
            *theirs = g_array_index(axis->values, Value, i);
            if (!value_equal(ours, *theirs))
                return true;
        }
    }
    return false;
}

static void append_field(GString *out, const char *name, Value value)
{
    bool missing = value.type == VALUE_MISSING;
    g_string_append_printf(out, missing ? " no %s" : " %s=", name);
    if (!missing)
        value_append(out, value);
}

/* Says how the header's constants differ from those of the groups `problems`, or returns NULL if
 * they do not. */
static char *custom_header_compare(const CustomHeader *header, const GPtrArray *problems)
{
    g_autoptr(GString) file = g_string_new(NULL);
    g_autoptr(GString) spec = g_string_new(NULL);
    for (unsigned i = 0; i < header->constants->len; i++) {
        const Axis *axis = &g_array_index(header->constants, Axis, i);
        Value ours = g_array_index(axis->values, Value, 0), theirs;
        if (!find_difference(problems, axis->param.name, ours, &theirs))
            continue;
        append_field(file, axis->param.name, ours);
        append_field(spec, axis->param.name, theirs);
    }
    return file->len ? g_strdup_printf("it has%s, the spec has%s", file->str, spec->str) : NULL;
}

/* Custom kernels become plain groups, after those of their subspace. */

typedef struct {
    Spec *spec;
    bool any_marked;
    bool tunes;          /* the spec has configs of its own */
    bool listed;         /* its groups already name the kernels, as those of an exported mesh do */
    GPtrArray *problems; /* groups of the problem's axes and the constants; no two share a point */
    GPtrArray *homes;    /* the Subspace of each of those */
} Expansion;

static bool is_problem(const Expansion *expansion, const Param *param)
{
    const Spec *spec = expansion->spec;
    return problem_has(param, (const char **)spec->problem, (const char **)spec->tune,
                       expansion->any_marked);
}

static bool is_kept(const Expansion *expansion, const Subspace *subspace, const Param *param)
{
    return is_problem(expansion, param) || group_find(subspace->constants, param->name);
}

static GPtrArray *list_axes(const GPtrArray *subspaces)
{
    GPtrArray *axes = g_ptr_array_new();
    for (unsigned b = 0; b < subspaces->len; b++) {
        const GPtrArray *groups = ((Subspace *)subspaces->pdata[b])->groups;
        for (unsigned g = 0; g < groups->len; g++) {
            const GArray *group = groups->pdata[g];
            for (unsigned i = 0; i < group->len; i++)
                g_ptr_array_add(axes, &g_array_index(group, Axis, i));
        }
    }
    return axes;
}

static bool scan_axes(Expansion *expansion, GError **error)
{
    g_autoptr(GPtrArray) axes = list_axes(expansion->spec->space->subspaces);
    for (unsigned i = 0; i < axes->len; i++) {
        const Axis *axis = axes->pdata[i];
        expansion->any_marked |= problem_is_marked(&axis->param);
        if (!g_str_equal(axis->param.name, PARAM_CUSTOM))
            continue;
        if (axis->added)
            return fail_input(error, "to choose among custom kernels, use --filter custom=NAME");
        expansion->listed = true;
    }
    return true;
}

static GArray *copy_group(const GArray *group)
{
    GArray *copy = group_new();
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        group_add(copy, axis->param, axis->values)->added = axis->added;
    }
    return copy;
}

static void set_axis(GArray *group, Param param, GArray *values)
{
    Axis *axis = group_find(group, param.name);
    if (!axis)
        axis = group_add(group, param, values);
    g_array_unref(axis->values);
    axis->values = g_array_ref(values);
}

/* Returns those of `values` that are among `others`, or those that are not. */
static GArray *select_values(GArray *values, const GArray *others, bool among)
{
    if (values == others)
        return among ? g_array_ref(values) : values_new();
    GArray *selected = values_new();
    for (unsigned i = 0; i < values->len; i++) {
        bool found = false;
        for (unsigned k = 0; !found && k < others->len; k++)
            found = value_equal(g_array_index(values, Value, i), g_array_index(others, Value, k));
        if (found == among)
            g_array_append_val(selected, g_array_index(values, Value, i));
    }
    return selected;
}

static bool overlaps(const GArray *group, const GArray *other)
{
    bool shares = group->len == other->len;
    for (unsigned i = 0; shares && i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        const Axis *twin = group_find(other, axis->param.name);
        g_autoptr(GArray) common = twin ? select_values(axis->values, twin->values, true) : NULL;
        shares = common && common->len;
    }
    return shares;
}

/* Adds to `pieces` the points of `group` that `other` lacks. */
static void subtract(GPtrArray *pieces, GArray *group, const GArray *other)
{
    if (!overlaps(group, other)) {
        g_ptr_array_add(pieces, g_array_ref(group));
        return;
    }
    g_autoptr(GArray) rest = copy_group(group);
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        const GArray *taken = group_find(other, axis->param.name)->values;
        g_autoptr(GArray) fresh = select_values(axis->values, taken, false);
        g_autoptr(GArray) common = select_values(axis->values, taken, true);
        if (fresh->len) {
            GArray *piece = copy_group(rest);
            set_axis(piece, axis->param, fresh);
            g_ptr_array_add(pieces, piece);
        }
        set_axis(rest, axis->param, common);
    }
}

static void add_problems(Expansion *expansion, Subspace *subspace, const GArray *group)
{
    GArray *kept = group_new();
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        if (is_kept(expansion, subspace, &axis->param))
            group_add(kept, axis->param, axis->values)->added = axis->added;
        else
            expansion->tunes = true;
    }
    for (unsigned i = 0; i < subspace->constants->len; i++) {
        const Axis *constant = &g_array_index(subspace->constants, Axis, i);
        if (!is_problem(expansion, &constant->param))
            set_axis(kept, constant->param, constant->values);
    }
    GPtrArray *pieces = group_list_new();
    g_ptr_array_add(pieces, kept);
    for (unsigned p = 0; p < expansion->problems->len && pieces->len; p++) {
        g_autoptr(GPtrArray) before = pieces;
        pieces = group_list_new();
        for (unsigned i = 0; i < before->len; i++)
            subtract(pieces, before->pdata[i], expansion->problems->pdata[p]);
    }
    for (unsigned i = 0; i < pieces->len; i++)
        g_ptr_array_add(expansion->homes, subspace);
    g_ptr_array_extend_and_steal(expansion->problems, pieces);
}

static void list_problems(Expansion *expansion)
{
    const Space *space = expansion->spec->space;
    for (unsigned b = 0; b < space->subspaces->len; b++) {
        Subspace *subspace = space->subspaces->pdata[b];
        for (unsigned g = 0; g < subspace->groups->len; g++)
            add_problems(expansion, subspace, subspace->groups->pdata[g]);
    }
    for (unsigned b = 0; !expansion->tunes && b < space->subspaces->len; b++)
        g_ptr_array_set_size(((Subspace *)space->subspaces->pdata[b])->groups, 0);
}

/* A kernel's own parameter belongs to the config. Where it would change the guessed split, this
 * writes the split out. */
static void fix_split(const Expansion *expansion)
{
    Spec *spec = expansion->spec;
    g_autoptr(GPtrArray) axes = list_axes(spec->space->shapes);
    for (unsigned g = 0; g < expansion->problems->len; g++) {
        const GArray *group = expansion->problems->pdata[g];
        for (unsigned i = 0; i < group->len; i++)
            g_ptr_array_add(axes, &g_array_index(group, Axis, i));
    }
    g_autoptr(GPtrArray) shapes = list_axes(spec->space->shapes);
    GPtrArray *names = words_new();
    for (unsigned i = 0; i < axes->len; i++) {
        Param param = ((Axis *)axes->pdata[i])->param;
        param.flags |= i < shapes->len ? PARAM_SHAPE : 0;
        if (is_problem(expansion, &param) && !g_strv_contains(words_lend(names), param.name))
            words_add(names, param.name);
    }
    g_strfreev(spec->problem);
    spec->problem = words_finish(names);
    g_clear_pointer(&spec->tune, g_strfreev);
}

static bool add_points(Expansion *expansion, const Custom *custom, const CustomHeader *header,
                       GError **error)
{
    g_autoptr(GArray) name = values_of_one(value_text(custom->name));
    for (unsigned g = 0; g < expansion->problems->len; g++) {
        GArray *group = copy_group(expansion->problems->pdata[g]);
        g_ptr_array_add(((Subspace *)expansion->homes->pdata[g])->groups, group);
        group_add(group, (Param){text_intern(PARAM_CUSTOM), 0}, name);
        for (unsigned i = 0; i < header->params->len; i++) {
            const Axis *own = &g_array_index(header->params, Axis, i);
            if (group_find(group, own->param.name))
                return fail_input(error,
                                  "%s: params: %s is the spec's to set (put it in constants)",
                                  custom->path, own->param.name);
            if (!expansion->spec->problem &&
                (is_problem(expansion, &own->param) ||
                 problem_is_marked(&own->param) > expansion->any_marked))
                fix_split(expansion);
            group_add(group, own->param, own->values);
        }
    }
    return true;
}

static void add_rules(const Space *space, Custom *custom, const CustomHeader *header)
{
    GPtrArray *sources = words_new();
    for (unsigned i = 0; i < header->rules->len; i++)
        words_add(sources, expr_source(g_array_index(header->rules, Formula, i).expr));
    custom->rules = words_finish(sources);
    for (unsigned b = 0; b < space->subspaces->len; b++) {
        for (unsigned i = 0; i < header->rules->len; i++) {
            const Formula *rule = &g_array_index(header->rules, Formula, i);
            Formula copy = {expr_new(expr_source(rule->expr), NULL), g_strdup(rule->where)};
            g_array_append_val(((Subspace *)space->subspaces->pdata[b])->rules, copy);
        }
    }
}

/* Clears `*fits` for a kernel that is skipped. */
static bool add_kernel(Expansion *expansion, Custom *custom, bool *fits, GError **error)
{
    g_autoptr(CustomHeader) header = custom_header_read(expansion->spec, custom, error);
    if (!header)
        return false;
    g_autofree char *difference = custom_header_compare(header, expansion->problems);
    *fits = !difference;
    if (difference && custom->named)
        return fail_input(error, "%s: %s does not fit: %s", custom->where, custom->path,
                          difference);
    if (difference) {
        spec_warn(expansion->spec, "%s: %s is passed over: %s", custom->where, custom->path,
                  difference);
        return true;
    }
    add_rules(expansion->spec->space, custom, header);
    return add_points(expansion, custom, header, error);
}

static bool check_stems(const GPtrArray *customs, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < customs->len; i++) {
        const Custom *custom = customs->pdata[i];
        const char *other = g_hash_table_lookup(paths, custom->name);
        if (other)
            return fail_input(error, "%s: %s and %s would both be custom=%s (rename one)",
                              custom->where, other, custom->path, custom->name);
        g_hash_table_insert(paths, (void *)custom->name, custom->path);
    }
    return true;
}

/* A spec of custom kernels alone needs no `file`: the first of them tells the language. */
static void use_as_file(Spec *spec, const Custom *custom)
{
    GString *file = g_string_new(custom->path);
    g_string_replace(file, "$", "$$", 0);
    spec->file = g_string_free(file, false);
    spec->file_where = g_strdup(custom->where);
}

bool custom_add_points(Spec *spec, GError **error)
{
    GPtrArray *customs = spec->space->customs;
    if (!customs)
        return true;
    g_autoptr(GPtrArray) problems = group_list_new();
    g_autoptr(GPtrArray) homes = g_ptr_array_new();
    Expansion expansion = {spec, .problems = problems, .homes = homes};
    /* A baseline is there to be held against the spec's `file`, even if that has no parameters. */
    expansion.tunes = spec->space->baseline.is_file && spec->file && customs->len == 1;
    if (!check_stems(customs, error) || !scan_axes(&expansion, error))
        return false;
    if (expansion.listed)
        return true;
    list_problems(&expansion);
    for (unsigned i = 0; i < customs->len;) {
        bool fits;
        if (!add_kernel(&expansion, customs->pdata[i], &fits, error))
            return false;
        if (fits)
            i++;
        else
            g_ptr_array_remove_index(customs, i);
    }
    if (!expansion.tunes && !customs->len)
        return fail_input(error, "%s: there are no configs, and no custom kernel that fits",
                          ((SpecFile *)spec->files->pdata[0])->path);
    if (!expansion.tunes && !spec->file)
        use_as_file(spec, customs->pdata[0]);
    return true;
}
