#include "search/cover_matrix.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "mesh/problems.h"
#include "spec/weight.h"

enum {
    MOST_LISTED = 1 << 17,   /* cells of a complete matrix */
    MOST_WALKED = 20000000,  /* points before the rules are applied */
    SAMPLED_CELLS = 1 << 14, /* that a refresh adds, within the next two numbers of configs */
    LEAST_SAMPLED = 32,
    MOST_SAMPLED = 512,
    DRAWS_A_PROBLEM = 16,
};

static int find_number(GHashTable *numbers, uint64_t key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, &key)) - 1;
}

static void set_number(GHashTable *numbers, uint64_t key, guint number)
{
    g_hash_table_insert(numbers, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(number + 1));
}

static GHashTable *numbers_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static Point *config_of(const CoverMatrix *self, const Point *point)
{
    Point *config = point_copy(point);
    config->count = 0;
    for (int i = 0; i < point->count; i++) {
        Param param = point->bindings[i].param;
        if (!(param.flags & PARAM_DERIVED) && !split_is_problem(self->split, param.name))
            config->bindings[config->count++] = point->bindings[i];
    }
    return config;
}

static const Point *find_point(CoverMatrix *self, const Point *problem, const Point *config)
{
    g_autoptr(Point) values = point_new(problem->count + config->count);
    memcpy(values->bindings, problem->bindings, problem->count * sizeof(Binding));
    memcpy(values->bindings + problem->count, config->bindings, config->count * sizeof(Binding));
    return mesh_sampler_find(self->sampler, values);
}

/* Returns the number of the point's config. If that is new, all its cells are forbidden. */
static int place_config(CoverMatrix *self, const Point *point)
{
    g_autoptr(Point) config = config_of(self, point);
    int number = find_number(self->config_numbers, point_key(config));
    if (number >= 0)
        return number;
    set_number(self->config_numbers, point_key(config), self->configs->len);
    Encoding encoding = features_encode(self->features, config);
    g_array_append_val(self->config_encodings, encoding);
    for (guint i = 0; i < self->problems->len; i++)
        g_array_append_vals(self->cells, &(double){CELL_FORBIDDEN}, 1);
    g_ptr_array_add(self->configs, g_steal_pointer(&config));
    return (int)self->configs->len - 1;
}

static double *cell_at(const CoverMatrix *self, int config, int problem)
{
    return &g_array_index(self->cells, double, (size_t)config * self->problems->len + problem);
}

static void allow(CoverMatrix *self, int config, int problem, const Point *point)
{
    self->weights[problem] = point_weight(point);
    if (!self->screen.passes || self->screen.passes(self->screen.context, point))
        *cell_at(self, config, problem) = CELL_UNTRIED;
}

static int add_config(CoverMatrix *self, const Point *point)
{
    guint before = self->configs->len;
    int config = place_config(self, point);
    for (guint i = 0; !self->complete && self->configs->len > before && i < self->problems->len;
         i++) {
        const Point *found =
            find_point(self, self->problems->pdata[i], self->configs->pdata[config]);
        if (found)
            allow(self, config, (int)i, found);
    }
    return config;
}

static bool was_measured(const CoverMatrix *self, int config)
{
    for (int problem = 0; problem < (int)self->problems->len; problem++) {
        if (*cell_at(self, config, problem) > 0)
            return true;
    }
    return false;
}

static void drop_unmeasured(CoverMatrix *self)
{
    guint kept = 0, problems = self->problems->len;
    Encoding *encodings = (Encoding *)self->config_encodings->data;
    g_hash_table_remove_all(self->config_numbers);
    for (int config = 0; config < (int)self->configs->len; config++) {
        if (!was_measured(self, config))
            continue;
        Point *point = self->configs->pdata[config];
        self->configs->pdata[config] = self->configs->pdata[kept];
        self->configs->pdata[kept] = point;
        encodings[kept] = encodings[config];
        memmove(cell_at(self, (int)kept, 0), cell_at(self, config, 0), problems * sizeof(double));
        set_number(self->config_numbers, point_key(point), kept++);
    }
    g_ptr_array_set_size(self->configs, (int)kept);
    g_array_set_size(self->config_encodings, kept);
    g_array_set_size(self->cells, kept * problems);
}

static bool list_if_small(CoverMatrix *self, GError **error)
{
    if (mesh_sampler_estimate(self->sampler) > MOST_WALKED)
        return true;
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(self->mesh);
    MeshStep step = MESH_BUSY;
    while (step < MESH_END && self->cells->len <= MOST_LISTED) {
        const Point *point;
        step = mesh_cursor_next(cursor, &point, error);
        int problem = step != MESH_POINT ? -1
                                         : find_number(self->problem_numbers,
                                                       split_problem_key(self->split, point));
        if (problem >= 0)
            allow(self, place_config(self, point), problem, point);
    }
    self->complete = step == MESH_END;
    if (!self->complete)
        drop_unmeasured(self);
    return step != MESH_FAILED;
}

/* A problem's level is the share of the problems that have a lower value. */
static void add_problem_feature(CoverMatrix *self, const Value *values)
{
    guint count = self->problems->len;
    if (count < 2)
        return;
    g_autofree Value *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, value_compare_at);
    if (!value_compare(sorted[0], sorted[count - 1]) || self->problem_features == MOST_FEATURES)
        return;
    for (guint i = 0; i < count; i++) {
        const Value *at = bsearch(&values[i], sorted, count, sizeof *sorted, value_compare_at);
        while (at > sorted && !value_compare(at[-1], values[i]))
            at--;
        self->problem_encodings[i].levels[self->problem_features] =
            (uint8_t)((at - sorted) * (MOST_LEVELS - 1) / (count - 1));
    }
    self->problem_features++;
}

/* The features are each parameter, and the product of the numbers as a measure of the size. */
static void encode_problems(CoverMatrix *self)
{
    guint count = self->problems->len;
    g_autofree Value *values = g_new(Value, count);
    g_autofree double *sizes = g_new0(double, count);
    for (char **name = self->split->problem; *name; name++) {
        for (guint i = 0; i < count; i++) {
            values[i] = point_get(self->problems->pdata[i], *name);
            if (value_is_number(values[i]) && value_as_double(values[i]) > 0)
                sizes[i] += log(value_as_double(values[i]));
        }
        add_problem_feature(self, values);
    }
    for (guint i = 0; i < count; i++)
        values[i] = value_float(sizes[i]);
    add_problem_feature(self, values);
}

CoverMatrix *cover_matrix_new(const Mesh *mesh, const Split *split, const GPtrArray *problems,
                              Screen screen, uint64_t seed, GError **error)
{
    CoverMatrix *self = g_new(CoverMatrix, 1);
    *self = (CoverMatrix){
        .problems = problems,
        .weights = g_new(double, problems->len),
        .problem_encodings = g_new0(Encoding, problems->len),
        .configs = g_ptr_array_new_with_free_func((GDestroyNotify)point_free),
        .config_encodings = g_array_new(false, false, sizeof(Encoding)),
        .features = features_new(mesh, split),
        .cells = g_array_new(false, false, sizeof(double)),
        .mesh = mesh,
        .split = split,
        .screen = screen,
        .sampler = mesh_sampler_new(mesh, seed),
        .problem_numbers = numbers_new(),
        .config_numbers = numbers_new(),
    };
    for (guint i = 0; i < problems->len; i++) {
        self->weights[i] = NAN;
        set_number(self->problem_numbers, split_problem_key(split, problems->pdata[i]), i);
    }
    if (problems->len)
        encode_problems(self);
    if (!list_if_small(self, error))
        g_clear_pointer(&self, cover_matrix_free);
    return self;
}

void cover_matrix_free(CoverMatrix *self)
{
    g_free(self->weights);
    g_free(self->problem_encodings);
    g_ptr_array_unref(self->configs);
    g_array_unref(self->config_encodings);
    features_free(self->features);
    g_array_unref(self->cells);
    mesh_sampler_free(self->sampler);
    g_hash_table_unref(self->problem_numbers);
    g_hash_table_unref(self->config_numbers);
    g_free(self);
}

int cover_matrix_find_config(const CoverMatrix *self, const Point *config)
{
    return find_number(self->config_numbers, point_key(config));
}

Point *cover_matrix_point(CoverMatrix *self, size_t cell)
{
    guint problems = self->problems->len;
    return point_copy(find_point(self, self->problems->pdata[cell % problems],
                                 self->configs->pdata[cell / problems]));
}

void cover_matrix_set(CoverMatrix *self, const Point *point, double cost)
{
    int problem = find_number(self->problem_numbers, split_problem_key(self->split, point));
    if (problem < 0)
        return;
    int config = add_config(self, point);
    *cell_at(self, config, problem) = cost;
}

/* Moves one parameter by a few places among its values, or more rarely by many. */
static void add_neighbour(CoverMatrix *self, const Point *config, uint64_t random)
{
    const Feature *feature = self->features->all[random % self->features->params];
    int index = features_index_of(feature, point_get(config, feature->name));
    int away = (int)pow(feature->count, pow((double)(random >> 48) / 0x1p16, 2));
    int moved = index + (random >> 47 & 1 ? away : -away);
    if (index < 0 || moved < 0 || moved >= feature->count)
        return;
    g_autoptr(Point) neighbour = point_with(config, feature->name, feature->values[moved]);
    add_config(self, neighbour);
}

static bool add_draws(CoverMatrix *self, const Mesh *mesh, int count, uint64_t seed, GError **error)
{
    g_autoptr(MeshSampler) sampler = mesh_sampler_new(mesh, seed);
    MeshStep step = MESH_BUSY;
    for (int drawn = 0; step < MESH_END && drawn < count; drawn += step == MESH_POINT) {
        const Point *point;
        step = mesh_sampler_draw(sampler, &point, error);
        if (step == MESH_POINT)
            add_config(self, point);
    }
    return step != MESH_FAILED;
}

static bool has_hope(const CoverMatrix *self, int problem)
{
    for (int config = 0; config < (int)self->configs->len; config++) {
        double cell = *cell_at(self, config, problem);
        if (cell != CELL_FORBIDDEN && isfinite(cell))
            return true;
    }
    return false;
}

bool cover_matrix_refresh(CoverMatrix *self, const GPtrArray *leaders, uint64_t seed,
                          GError **error)
{
    if (self->complete)
        return true;
    drop_unmeasured(self);
    int room = CLAMP(SAMPLED_CELLS / (int)self->problems->len, LEAST_SAMPLED, MOST_SAMPLED);
    for (guint i = 0; i < leaders->len; i++)
        add_config(self, leaders->pdata[i]);
    for (int i = 0; leaders->len && self->features->params && i < room; i++)
        add_neighbour(self, leaders->pdata[i % leaders->len], hash_mix(seed, i));
    if (!add_draws(self, self->mesh, room / 2, seed, error))
        return false;
    /* The rules may leave a problem so few configs that draws from the whole mesh miss them. */
    for (int problem = 0; problem < (int)self->problems->len; problem++) {
        if (has_hope(self, problem))
            continue;
        g_autoptr(Mesh) own = mesh_narrow(self->mesh, self->split, self->problems->pdata[problem]);
        if (!add_draws(self, own, DRAWS_A_PROBLEM, seed, error))
            return false;
    }
    return true;
}
