/* Enumerates and counts the points of a mesh, by backtracking through each loop nest in turn.
 *
 * The result must be exactly that of plain nested loops. For each point, those would try the
 * filters, then the rules in file order, then the derived values, and stop at the first that
 * rejects the point or fails. We instead make each check at the outermost level where its inputs
 * are known, so that a rejection skips all the loops below it. Checks thus run out of order, so
 * each has a `turn`, its place in the plain order, and each level carries a verdict: the objection
 * with the earliest turn so far. A rejection skips the loops below only once no earlier rule can
 * still fail there. An error is reported when a whole point is reached with that error still
 * standing.
 *
 * Two more things save time. Each rule's answers are cached by the values that it reads, so the
 * loops that it does not read cost it no evaluation. And a count multiplies by the length of a loop
 * that nothing reads, rather than run it. */
#include <limits.h>

#include "base/error.h"
#include "base/units.h"
#include "mesh/loop_nest.h"

typedef enum { RULE_UNTESTED, RULE_PASSED, RULE_REJECTED, RULE_FAILED } RuleOutcome;

typedef struct {
    uint8_t *answers; /* of RuleOutcome; NULL if none are kept */
    struct RuleCacheTerm {
        int loop;
        unsigned stride;
    } * terms;
    int term_count;
} RuleCache;

enum { MAX_ANSWERS = 1 << 20, MIN_REPEATS = 4 };

static void rule_cache_clear(void *data)
{
    RuleCache *cache = data;
    g_free(cache->answers);
    g_free(cache->terms);
}

/* Subtracts the bytes that it uses from `room`. */
static void rule_cache_init(RuleCache *cache, const LoopNest *nest, int rule, double *room)
{
    g_autofree bool *read = loop_nest_columns_read(nest, rule);
    int level = nest->placements[rule].level;
    double size = 1, repeats = 1;
    for (int i = 0; i < level; i++) {
        if (read[nest->loops[i]->column])
            size *= nest->loops[i]->count;
        else
            repeats *= nest->loops[i]->count;
    }
    if (repeats < MIN_REPEATS || size > *room)
        return;
    *room -= size;
    cache->answers = g_malloc0((size_t)size);
    cache->terms = g_new(struct RuleCacheTerm, level);
    unsigned stride = 1;
    for (int i = level - 1; i >= 0; i--) {
        if (read[nest->loops[i]->column]) {
            cache->terms[cache->term_count++] = (struct RuleCacheTerm){i, stride};
            stride *= nest->loops[i]->count;
        }
    }
}

/* Returns a RuleCache for each check of the nest that is now entered. Together they take at most 1
 * MB. */
static GArray *rule_cache_list_new(const LoopNest *nest)
{
    GArray *caches = g_array_new(false, true, sizeof(RuleCache));
    g_array_set_clear_func(caches, rule_cache_clear);
    g_array_set_size(caches, nest->rule_set->count);
    double room = MAX_ANSWERS;
    for (int i = nest->rule_set->derived_count; i < nest->rule_set->count; i++)
        rule_cache_init(&g_array_index(caches, RuleCache, i), nest, i, &room);
    return caches;
}

/* Evaluates a check. A rule that reads a missing name passes. */
static RuleOutcome evaluate_check(LoopNest *nest, int check)
{
    bool passes = true;
    ExprOutcome outcome = loop_nest_evaluate(nest, check, &passes, NULL);
    if (outcome == EXPR_FAILED)
        return RULE_FAILED;
    return outcome == EXPR_MISSING || passes ? RULE_PASSED : RULE_REJECTED;
}

/* Returns where the cache keeps the current answer; it must have `answers`. `indices` has the index
 * of each loop's value. The answers for the later values of the check's innermost loop follow this
 * one. */
static inline uint8_t *rule_cache_place(const RuleCache *cache, const unsigned *indices)
{
    uint8_t *answer = cache->answers;
    for (int i = 0; i < cache->term_count; i++)
        answer += (size_t)indices[cache->terms[i].loop] * cache->terms[i].stride;
    return answer;
}

/* Evaluates a check if its answer is not yet known. */
static inline RuleOutcome rule_cache_answer(const RuleCache *cache, LoopNest *nest, int check,
                                            const unsigned *indices)
{
    if (!cache->answers)
        return evaluate_check(nest, check);
    uint8_t *answer = rule_cache_place(cache, indices);
    if (*answer == RULE_UNTESTED)
        *answer = evaluate_check(nest, check);
    return *answer;
}

#define SLICE_SECONDS 0.004
enum { STEPS_PER_CLOCK_READING = 64 };

/* A rule's turn is its check's index, and the derived values have theirs after all rules. */
enum { TURN_FILTER = -1, TURN_NONE = INT_MAX };

typedef struct {
    int turn;
    bool failed;
} Verdict;

typedef struct {
    Verdict verdict;      /* with this level's checks made */
    unsigned end;         /* how many values are taken by the loop that leads to this level */
    double size;          /* the raw points that a place at this level stands for */
    int cut_turn;         /* a rejection up to this turn is known to be final here */
    const uint8_t *known; /* by value of the loop: RULE_REJECTED where it needs no visit; or NULL */
} Frame;

typedef struct {
    LoopNest nest;
    uint64_t nests_entered, nest_count;
    Frame *frames;     /* by level */
    unsigned *indices; /* by loop: of its value */
    GArray *caches;    /* of RuleCache, by check */
    int bottom;        /* the level at which a step gives points */
    uint64_t weight;   /* how many it gives, or UINT64_MAX */
    int kept; /* how many loops, from the outermost, still have the values in `point`; or -1 */
    int level;
    bool descend; /* the next step goes down, not on */

    Filter *filter; /* of the late terms; NULL if there are none */
    int filter_level;
    Point *point;

    MeshCount *count; /* if set, the loops that nothing reads are multiplied, not run */
    unsigned steps;
    double deadline; /* 0 until a slice of time begins */
} Walk;

static void walk_init(Walk *walk, const Mesh *mesh, MeshCount *count)
{
    *walk = (Walk){
        .nest_count = (uint64_t)mesh->shapes->len * mesh->groups->len,
        .frames = g_new0(Frame, mesh->params->len + 1),
        .indices = g_new0(unsigned, mesh->params->len + 1),
        .filter = *mesh->late_terms ? mesh_filter_new(mesh, mesh->late_terms, NULL) : NULL,
        .point = point_new((int)mesh->params->len),
        .count = count,
    };
    loop_nest_init(&walk->nest, mesh);
}

static void walk_clear(Walk *walk)
{
    loop_nest_clear(&walk->nest);
    g_free(walk->frames);
    g_free(walk->indices);
    g_clear_pointer(&walk->caches, g_array_unref);
    g_clear_pointer(&walk->filter, filter_free);
    point_free(walk->point);
}

static bool out_of_time(Walk *walk)
{
    if (++walk->steps % STEPS_PER_CLOCK_READING)
        return false;
    double now = clock_now();
    if (walk->deadline == 0)
        walk->deadline = now + SLICE_SECONDS;
    return now > walk->deadline;
}

static bool is_read(const Walk *walk, int column)
{
    const RuleSet *rule_set = walk->nest.rule_set;
    for (int i = 0; i < rule_set->count; i++) {
        for (int input = 0; input < rule_set->checks[i].input_count; input++) {
            if (rule_set->checks[i].inputs[input] == column)
                return true;
        }
    }
    return walk->filter && filter_reads_column(walk->filter, column);
}

/* In a count, a loop that nothing reads takes its first value alone, which stands for all. */
static void plan_frames(Walk *walk)
{
    const LoopNest *nest = &walk->nest;
    double size = 1;
    walk->weight = 1;
    walk->bottom = walk->count ? MAX(nest->last_level, walk->filter_level) : nest->depth;
    for (int i = 0; i < nest->depth; i++) {
        const Range *loop = nest->loops[i];
        bool runs = !walk->count || is_read(walk, loop->column);
        walk->frames[i + 1] = (Frame){.end = runs ? loop->count : 1, .cut_turn = TURN_FILTER - 1};
        size *= runs ? 1 : loop->count;
        if (!runs && __builtin_mul_overflow(walk->weight, loop->count, &walk->weight))
            walk->weight = UINT64_MAX;
    }
    walk->frames[0] = (Frame){.end = 1, .cut_turn = TURN_FILTER - 1};
    for (int level = nest->depth; level >= 0; level--) {
        walk->frames[level].size = size;
        size *= walk->frames[level].end;
    }
}

static bool enter_next_nest(Walk *walk)
{
    LoopNest *nest = &walk->nest;
    const Mesh *mesh = nest->mesh;
    uint64_t at = walk->nests_entered++;
    if (!loop_nest_enter(nest, g_array_index(mesh->groups, Box, at % mesh->groups->len),
                         g_array_index(mesh->shapes, Box, at / mesh->groups->len)))
        return false;
    walk->filter_level = 0;
    for (int column = 0; walk->filter && column < (int)mesh->params->len; column++) {
        if (filter_reads_column(walk->filter, column))
            walk->filter_level = MAX(walk->filter_level, nest->levels[column]);
    }
    plan_frames(walk);
    g_clear_pointer(&walk->caches, g_array_unref);
    walk->caches = rule_cache_list_new(nest);
    walk->kept = -1;
    if (walk->count)
        walk->count->possible += walk->frames[0].size;
    return true;
}

/* Call this as a loop starts. It returns the cached answers of the level's first rule if a
 * rejection by that rule is final, and otherwise NULL. A count that tallies rejections has to visit
 * them, so it gets NULL too. */
static const uint8_t *find_known_answers(const Walk *walk, int level)
{
    int check = walk->nest.first_check[level];
    bool tallies = walk->count && (walk->count->removed || level == walk->filter_level);
    if (check < 0 || tallies || check > walk->frames[level].cut_turn ||
        check > walk->frames[level - 1].verdict.turn)
        return NULL;
    const RuleCache *cache = &g_array_index(walk->caches, RuleCache, check);
    return cache->answers ? rule_cache_place(cache, walk->indices) : NULL;
}

/* Gives the loop that leads to `level` its first value from `index` on that needs a visit. */
static inline bool seek(Walk *walk, int level, unsigned index)
{
    const Frame *frame = &walk->frames[level];
    while (frame->known && index < frame->end && frame->known[index] == RULE_REJECTED)
        index++;
    walk->indices[level - 1] = index;
    return index < frame->end;
}

/* Gives a loop its next value. Returns false once the nest is done. */
static bool move(Walk *walk)
{
    LoopNest *nest = &walk->nest;
    int level = walk->level;
    bool starts = walk->descend;
    if (starts) {
        walk->indices[level++] = 0;
        walk->frames[level].known = find_known_answers(walk, level);
    }
    for (; level > 0 && !seek(walk, level, starts ? 0 : walk->indices[level - 1] + 1); level--)
        starts = false;
    walk->level = level;
    walk->descend = false;
    if (level == 0)
        return false;
    const Range *loop = nest->loops[level - 1];
    nest->values[loop->column] = loop->values[walk->indices[level - 1]];
    walk->kept = MIN(walk->kept, level - 1);
    return true;
}

static Value look_up(const void *values, size_t row, int column)
{
    (void)row;
    return ((const Value *)values)[column];
}

static Verdict judge(Walk *walk)
{
    LoopNest *nest = &walk->nest;
    const RuleSet *rule_set = nest->rule_set;
    int level = walk->level;
    Verdict verdict = level ? walk->frames[level - 1].verdict : (Verdict){TURN_NONE, false};
    for (int i = nest->first_check[level]; i >= 0; i = nest->placements[i].next) {
        bool derived = i < rule_set->derived_count;
        int turn = derived ? rule_set->count + i : i;
        if (!derived && turn > verdict.turn)
            break;
        RuleOutcome answer =
            rule_cache_answer(&g_array_index(walk->caches, RuleCache, i), nest, i, walk->indices);
        if (turn < verdict.turn && answer != RULE_PASSED)
            verdict = (Verdict){turn, answer == RULE_FAILED};
    }
    if (walk->filter && level == walk->filter_level &&
        !filter_matches(walk->filter, look_up, nest->values, 0))
        verdict = (Verdict){TURN_FILTER, false};
    return walk->frames[level].verdict = verdict;
}

/* Returns whether a rejection at `turn` is final, which it is if no earlier check can still matter
 * in the loops below. In a count by rule, every earlier check matters. */
static bool is_final(Walk *walk, int turn)
{
    LoopNest *nest = &walk->nest;
    Frame *frame = &walk->frames[walk->level];
    if (turn <= frame->cut_turn)
        return true;
    bool by_rule = walk->count && walk->count->removed;
    if (by_rule && walk->filter_level > walk->level)
        return false;
    for (int i = nest->rule_set->derived_count; i < turn; i++) {
        if (nest->placements[i].level > walk->level && (by_rule || loop_nest_may_fail(nest, i)))
            return false;
    }
    frame->cut_turn = turn;
    return true;
}

static void tally_rejection(const Walk *walk, int turn)
{
    const RuleSet *rule_set = walk->nest.rule_set;
    double size = walk->frames[walk->level].size;
    if (turn == TURN_FILTER)
        walk->count->possible -= size;
    else if (walk->count->removed)
        walk->count->removed[rule_set->first_rule + turn - rule_set->derived_count] += size;
}

static MeshStep report_failure(Walk *walk, int turn, GError **error)
{
    LoopNest *nest = &walk->nest;
    int check = turn % nest->rule_set->count;
    bool passes;
    loop_nest_evaluate(nest, check, &passes, error);
    loop_nest_fill_point(nest, walk->point);
    g_autofree char *point = point_describe(walk->point);
    const Formula *formula = nest->rule_set->checks[check].formula;
    fail_within(error, "%s: %s%s%s", formula->where, expr_source(formula->expr),
                *point ? " fails at " : "", point);
    return MESH_FAILED;
}

/* Checks the place that the walk has come to. Returns MESH_BUSY if that gives neither a point nor
 * an error. */
static MeshStep visit(Walk *walk, GError **error)
{
    const LoopNest *nest = &walk->nest;
    Verdict verdict = judge(walk);
    if (verdict.failed) {
        walk->descend = walk->level < nest->depth;
        return walk->descend ? MESH_BUSY : report_failure(walk, verdict.turn, error);
    }
    if (verdict.turn == TURN_NONE) {
        walk->descend = walk->level < walk->bottom;
        return walk->descend ? MESH_BUSY : MESH_POINT;
    }
    walk->descend = !is_final(walk, verdict.turn);
    if (!walk->descend && walk->count)
        tally_rejection(walk, verdict.turn);
    return MESH_BUSY;
}

/* MESH_POINT means that all the points that this place stands for are in the mesh. */
static MeshStep walk_next(Walk *walk, GError **error)
{
    while (!out_of_time(walk)) {
        if (!move(walk)) {
            if (walk->nests_entered == walk->nest_count)
                return MESH_END;
            if (!enter_next_nest(walk))
                continue;
        }
        MeshStep step = visit(walk, error);
        if (step != MESH_BUSY)
            return step;
    }
    return MESH_BUSY;
}

static double walk_progress(const Walk *walk)
{
    double done = 0, share = 1;
    for (int level = 1; level <= walk->level; level++) {
        share /= walk->frames[level].end;
        done += share * walk->indices[level - 1];
    }
    return ((double)walk->nests_entered - 1 + done) / (double)walk->nest_count;
}

/* Brings `point` up to date. Usually only the value of the innermost loop has changed. */
static void update_point(Walk *walk)
{
    const LoopNest *nest = &walk->nest;
    if (walk->kept < 0 || nest->rule_set->derived_count) {
        loop_nest_fill_point(nest, walk->point);
    } else {
        for (int i = walk->kept; i < nest->depth; i++) {
            const Range *loop = nest->loops[i];
            walk->point->bindings[loop - nest->axes].value = nest->values[loop->column];
        }
    }
    walk->kept = nest->depth;
}

struct MeshCursor {
    Walk walk;
    int skip; /* points of other partitions before the next of ours */
};

MeshCursor *mesh_cursor_new(const Mesh *mesh)
{
    MeshCursor *cursor = g_new(MeshCursor, 1);
    walk_init(&cursor->walk, mesh, NULL);
    cursor->skip = mesh->part;
    return cursor;
}

void mesh_cursor_free(MeshCursor *cursor)
{
    if (cursor)
        walk_clear(&cursor->walk);
    g_free(cursor);
}

MeshStep mesh_cursor_next(MeshCursor *cursor, const Point **point, GError **error)
{
    Walk *walk = &cursor->walk;
    walk->deadline = 0;
    MeshStep step;
    while ((step = walk_next(walk, error)) == MESH_POINT && cursor->skip > 0)
        cursor->skip--;
    if (step == MESH_POINT) {
        cursor->skip = walk->nest.mesh->parts - 1;
        update_point(walk);
        *point = walk->point;
    }
    return step;
}

struct MeshCountState {
    Walk walk;
    uint64_t total; /* of all partitions */
};

MeshCount *mesh_count_new(const Mesh *mesh, bool by_rule)
{
    MeshCount *count = g_new0(MeshCount, 1);
    count->removed = by_rule ? g_new0(double, mesh->rules->len + 1) : NULL;
    count->state = g_new0(struct MeshCountState, 1);
    walk_init(&count->state->walk, mesh, count);
    return count;
}

static uint64_t add_or_saturate(uint64_t total, uint64_t points)
{
    return __builtin_add_overflow(total, points, &total) ? UINT64_MAX : total;
}

static uint64_t partition_share(const Mesh *mesh, uint64_t total)
{
    if (total == UINT64_MAX)
        return total;
    return total / mesh->parts + (total % mesh->parts > (uint64_t)mesh->part);
}

MeshStep mesh_count_step(MeshCount *count, GError **error)
{
    Walk *walk = &count->state->walk;
    walk->deadline = 0;
    MeshStep step;
    while ((step = walk_next(walk, error)) == MESH_POINT)
        count->state->total = add_or_saturate(count->state->total, walk->weight);
    count->points = partition_share(walk->nest.mesh, count->state->total);
    count->progress = step == MESH_END ? 1 : walk_progress(walk);
    return step;
}

void mesh_count_free(MeshCount *count)
{
    if (!count)
        return;
    walk_clear(&count->state->walk);
    g_free(count->state);
    g_free(count->removed);
    g_free(count);
}
