/* Custom kernels become plain groups, after those of their block. */
#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "spec/custom_fit.h"
#include "spec/values.h"

typedef struct {
    Spec *spec;
    bool any_marked;
    bool tunes;          /* the spec has configs of its own */
    bool listed;         /* its groups already name the kernels, as those of an exported mesh do */
    GPtrArray *problems; /* groups of the problem's axes and the constants; no two share a point */
    GPtrArray *homes;    /* the Block of each of those */
} Crossing;

static bool is_problem(const Crossing *crossing, const Param *param)
{
    const Spec *spec = crossing->spec;
    return problem_has(param, (const char **)spec->problem, (const char **)spec->tune,
                       crossing->any_marked);
}

static bool is_kept(const Crossing *crossing, const Block *block, const Param *param)
{
    return is_problem(crossing, param) || group_find(block->constants, param->name);
}

static GPtrArray *list_axes(const GPtrArray *blocks)
{
    GPtrArray *axes = g_ptr_array_new();
    for (unsigned b = 0; b < blocks->len; b++) {
        const GPtrArray *groups = ((Block *)blocks->pdata[b])->groups;
        for (unsigned g = 0; g < groups->len; g++) {
            const GArray *group = groups->pdata[g];
            for (unsigned i = 0; i < group->len; i++)
                g_ptr_array_add(axes, &g_array_index(group, Axis, i));
        }
    }
    return axes;
}

static bool survey_axes(Crossing *crossing, GError **error)
{
    g_autoptr(GPtrArray) axes = list_axes(crossing->spec->space->blocks);
    for (unsigned i = 0; i < axes->len; i++) {
        const Axis *axis = axes->pdata[i];
        crossing->any_marked |= problem_is_marked(&axis->param);
        if (!g_str_equal(axis->param.name, PARAM_CUSTOM))
            continue;
        if (axis->added)
            return fail_input(error, "to choose among custom kernels, use --filter custom=NAME");
        crossing->listed = true;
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

/* Those of `values` that are among `others`, or those that are not. */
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

static void add_problems(Crossing *crossing, Block *block, const GArray *group)
{
    GArray *kept = group_new();
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        if (is_kept(crossing, block, &axis->param))
            group_add(kept, axis->param, axis->values)->added = axis->added;
        else
            crossing->tunes = true;
    }
    for (unsigned i = 0; i < block->constants->len; i++) {
        const Axis *constant = &g_array_index(block->constants, Axis, i);
        if (!is_problem(crossing, &constant->param))
            set_axis(kept, constant->param, constant->values);
    }
    GPtrArray *pieces = group_list_new();
    g_ptr_array_add(pieces, kept);
    for (unsigned p = 0; p < crossing->problems->len && pieces->len; p++) {
        g_autoptr(GPtrArray) before = pieces;
        pieces = group_list_new();
        for (unsigned i = 0; i < before->len; i++)
            subtract(pieces, before->pdata[i], crossing->problems->pdata[p]);
    }
    for (unsigned i = 0; i < pieces->len; i++)
        g_ptr_array_add(crossing->homes, block);
    g_ptr_array_extend_and_steal(crossing->problems, pieces);
}

static void list_problems(Crossing *crossing)
{
    const Space *space = crossing->spec->space;
    for (unsigned b = 0; b < space->blocks->len; b++) {
        Block *block = space->blocks->pdata[b];
        for (unsigned g = 0; g < block->groups->len; g++)
            add_problems(crossing, block, block->groups->pdata[g]);
    }
    for (unsigned b = 0; !crossing->tunes && b < space->blocks->len; b++)
        g_ptr_array_set_size(((Block *)space->blocks->pdata[b])->groups, 0);
}

/* A kernel's own parameter is config, so where it would change the split, that is spelled out. */
static void fix_split(const Crossing *crossing)
{
    Spec *spec = crossing->spec;
    g_autoptr(GPtrArray) axes = list_axes(spec->space->shapes);
    for (unsigned g = 0; g < crossing->problems->len; g++) {
        const GArray *group = crossing->problems->pdata[g];
        for (unsigned i = 0; i < group->len; i++)
            g_ptr_array_add(axes, &g_array_index(group, Axis, i));
    }
    g_autoptr(GPtrArray) shapes = list_axes(spec->space->shapes);
    GPtrArray *names = words_new();
    for (unsigned i = 0; i < axes->len; i++) {
        Param param = ((Axis *)axes->pdata[i])->param;
        param.flags |= i < shapes->len ? PARAM_SHAPE : 0;
        if (is_problem(crossing, &param) && !g_strv_contains(words_lend(names), param.name))
            words_add(names, param.name);
    }
    g_strfreev(spec->problem);
    spec->problem = words_finish(names);
    g_clear_pointer(&spec->tune, g_strfreev);
}

static bool add_points(Crossing *crossing, const Custom *custom, const CustomFit *fit,
                       GError **error)
{
    g_autoptr(GArray) name = values_of_one(value_text(custom->name));
    for (unsigned g = 0; g < crossing->problems->len; g++) {
        GArray *group = copy_group(crossing->problems->pdata[g]);
        g_ptr_array_add(((Block *)crossing->homes->pdata[g])->groups, group);
        group_add(group, (Param){text_intern(PARAM_CUSTOM), 0}, name);
        for (unsigned i = 0; i < fit->params->len; i++) {
            const Axis *own = &g_array_index(fit->params, Axis, i);
            if (group_find(group, own->param.name))
                return fail_input(error,
                                  "%s: params: %s is the spec's to set (put it in constants)",
                                  custom->path, own->param.name);
            if (!crossing->spec->problem && (is_problem(crossing, &own->param) ||
                                             problem_is_marked(&own->param) > crossing->any_marked))
                fix_split(crossing);
            group_add(group, own->param, own->values);
        }
    }
    return true;
}

static void add_rules(const Space *space, const CustomFit *fit)
{
    for (unsigned b = 0; b < space->blocks->len; b++) {
        for (unsigned i = 0; i < fit->rules->len; i++) {
            const Formula *rule = &g_array_index(fit->rules, Formula, i);
            Formula copy = {expr_new(expr_source(rule->expr), NULL), g_strdup(rule->where)};
            g_array_append_val(((Block *)space->blocks->pdata[b])->rules, copy);
        }
    }
}

/* Clears `*fits` for one that is passed over. */
static bool add_kernel(Crossing *crossing, const Custom *custom, bool *fits, GError **error)
{
    g_autoptr(CustomFit) fit = custom_fit_read(crossing->spec, custom, error);
    if (!fit)
        return false;
    g_autofree char *difference = custom_fit_compare(fit, crossing->problems);
    *fits = !difference;
    if (difference && custom->named)
        return fail_input(error, "%s: %s does not fit: %s", custom->where, custom->path,
                          difference);
    if (difference) {
        spec_warn(crossing->spec, "%s: %s is passed over: %s", custom->where, custom->path,
                  difference);
        return true;
    }
    add_rules(crossing->spec->space, fit);
    return add_points(crossing, custom, fit, error);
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
static void lend_file(Spec *spec, const Custom *custom)
{
    GString *file = g_string_new(custom->path);
    g_string_replace(file, "$", "$$", 0);
    spec->file = g_string_free(file, false);
    spec->file_where = g_strdup(custom->where);
}

bool custom_settle(Spec *spec, GError **error)
{
    GPtrArray *customs = spec->space->customs;
    if (!customs)
        return true;
    g_autoptr(GPtrArray) problems = group_list_new();
    g_autoptr(GPtrArray) homes = g_ptr_array_new();
    Crossing crossing = {spec, .problems = problems, .homes = homes};
    if (!check_stems(customs, error) || !survey_axes(&crossing, error))
        return false;
    if (crossing.listed)
        return true;
    list_problems(&crossing);
    for (unsigned i = 0; i < customs->len;) {
        bool fits;
        if (!add_kernel(&crossing, customs->pdata[i], &fits, error))
            return false;
        if (fits)
            i++;
        else
            g_ptr_array_remove_index(customs, i);
    }
    if (!crossing.tunes && !customs->len)
        return fail_input(error, "%s: there are no configs, and no custom kernel that fits",
                          ((SpecFile *)spec->files->pdata[0])->path);
    if (!crossing.tunes && !spec->file)
        lend_file(spec, customs->pdata[0]);
    return true;
}
