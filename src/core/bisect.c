/* The search runs along a chain of commits from the good one to the bad one, which follows first
 * parents where it can. Each commit is measured in pairs with the chain's start, so the machine's
 * drift over the whole search does not matter. The two neighbours that it ends on are then measured
 * against each other, and if that shows no step, their verdicts are taken again. If there is still
 * none, small changes have added up there, and it looks for a step of half the whole change.
 *
 * If it ends on a merge, the merged branch is a chain of its own, from where it forked. A branch's
 * commits are never compared with the good commit, since they may lack its speed-ups. */
#include "core/bisect.h"

#include <math.h>

#include "base/error.h"

/* Steps are judged at half the whole change, where both answers are quick, but at most at this. */
static const double widest_threshold = 0.05;
/* One undecided comparison can waste the whole search, so each may take longer than in `diff`. */
static const double default_time_budget = 300;

typedef enum { SIDE_UNKNOWN, SIDE_BEFORE, SIDE_AFTER, SIDE_SKIPPED } SideOfChange;

typedef struct {
    Commit *commit;
    Revision *revision; /* NULL unless it is built */
    SideOfChange side;
} Link;

typedef struct {
    const BisectRequest *request;
    Revisions *revisions;
    const char *root;
    double threshold; /* of the steps */
    Bisection *found;
    double half_change; /* of the whole range; 0 if the user gave the threshold */
} Search;

static void link_clear(void *data)
{
    Link *link = data;
    commit_free(link->commit);
    revision_free(link->revision);
}

static Link *link_at(const GArray *chain, guint index)
{
    return &g_array_index(chain, Link, index);
}

/* Returns a GArray of Link, oldest first. */
static GArray *make_chain(const Search *self, const char *good, const char *bad, GError **error)
{
    g_autoptr(Commit) first = git_find_commit(self->root, good, error);
    g_autoptr(Commit) last = first ? git_find_commit(self->root, bad, error) : NULL;
    g_autoptr(GPtrArray) between =
        last ? git_log(self->root, GIT_ARGS("--ancestry-path", last->hash, "--not", first->hash),
                       error)
             : NULL;
    if (!between)
        return NULL;
    if (!between->len) {
        fail_input(error,
                   "%s does not come after %s: give the older commit first, and then one "
                   "that descends from it",
                   bad, good);
        return NULL;
    }
    g_ptr_array_add(between, g_steal_pointer(&first));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < between->len; i++)
        g_hash_table_insert(places, ((Commit *)between->pdata[i])->hash, &between->pdata[i]);
    GArray *chain = g_array_new(false, false, sizeof(Link));
    g_array_set_clear_func(chain, link_clear);
    for (Commit **place = g_hash_table_lookup(places, last->hash); place;) {
        Link link = {.commit = g_steal_pointer(place)};
        g_array_prepend_val(chain, link);
        place = NULL;
        for (char **parent = link.commit->parents; *parent && !place; parent++)
            place = g_hash_table_lookup(places, *parent);
    }
    link_at(chain, 0)->side = SIDE_BEFORE;
    link_at(chain, chain->len - 1)->side = SIDE_AFTER;
    return chain;
}

static bool build(const Search *self, Link *link, bool *is_broken, GError **error)
{
    if (!link->revision)
        link->revision = revisions_build(self->revisions, link->commit, is_broken, error);
    return link->revision != NULL;
}

/* In a search for a speed-up the sides change places, so all else can look for a slowdown. */
static ComparedRuns *compare(const Search *self, Link *older, Link *newer, double threshold,
                             bool *is_broken, GError **error)
{
    if (!build(self, older, is_broken, error) || !build(self, newer, is_broken, error))
        return NULL;
    bool swaps = self->request->finds_faster;
    return revisions_compare(self->revisions, (swaps ? newer : older)->revision,
                             (swaps ? older : newer)->revision, threshold, error);
}

static bool shows_change(const Comparison *comparison)
{
    return comparison->overall.verdict == VERDICT_SLOWER || comparison->counts[VERDICT_SLOWER];
}

static bool shows_no_change(const Comparison *comparison)
{
    return !shows_change(comparison) && comparison->overall.high <= 1 + comparison->threshold;
}

static BisectStep describe(const Search *self, const Link *older, const Link *newer,
                           const Comparison *comparison)
{
    Overall overall = comparison->overall;
    if (self->request->finds_faster)
        overall = (Overall){.ratio = 1 / overall.ratio, 1 / overall.high, 1 / overall.low};
    const char *verdict = shows_change(comparison)       ? bisection_direction(self->found)
                          : !shows_no_change(comparison) ? "unsure"
                          : self->request->finds_faster  ? "not faster"
                                                         : "not slower";
    return (BisectStep){
        .commit = commit_copy(newer->commit),
        .base = commit_copy(older->commit),
        .verdict = verdict,
        .ratio = overall.ratio,
        .low = overall.low,
        .high = overall.high,
        .points =
            comparison->overall.verdict == VERDICT_SLOWER ? 0 : comparison->counts[VERDICT_SLOWER],
        .runs = {comparison->base->table->run->id, comparison->other->table->run->id}};
}

static void record(const Search *self, BisectStep step)
{
    g_array_append_val(self->found->steps, step);
    g_autofree char *line = bisect_describe_step(&step);
    notes_add(self->request->revisions.notes, "%s", line);
}

static void record_skip(const Search *self, const Link *older, const Link *newer, const char *why)
{
    record(self, (BisectStep){commit_copy(newer->commit), commit_copy(older->commit), "skipped",
                              .reason = g_strdup(why), NAN, NAN, NAN});
}

/* Returns how many points of the older commit fail in the newer one, or are missing there. */
static size_t count_lost(const Search *self, const Comparison *comparison)
{
    const size_t *counts = comparison->counts;
    return self->request->finds_faster ? counts[VERDICT_FIXED] + counts[VERDICT_ADDED]
                                       : counts[VERDICT_BROKE] + counts[VERDICT_REMOVED];
}

/* Sets the side of `link`. Where time runs out, the estimate decides, and the last check shows
 * whether it was right. */
static bool judge(const Search *self, Link *start, Link *link, GError **error)
{
    bool is_broken = false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(ComparedRuns) compared =
        compare(self, start, link, self->threshold, &is_broken, &failure);
    if (!compared && !is_broken) {
        if (failure)
            g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    const Comparison *comparison = compared ? compared->comparison : NULL;
    if (!comparison || !comparison->ratios ||
        (!shows_change(comparison) && count_lost(self, comparison))) {
        link->side = SIDE_SKIPPED;
        record_skip(self, start, link,
                    failure ? failure->message : "a point that changed is missing or fails there");
        return true;
    }
    bool has_changed = shows_change(comparison) || comparison->overall.ratio > 1 + self->threshold;
    link->side = has_changed ? SIDE_AFTER : SIDE_BEFORE;
    record(self, describe(self, start, link, comparison));
    return true;
}

/* The change is after the link `before`, and at or before the link `after`. */
typedef struct {
    guint before, after;
} Bounds;

static Bounds find_bounds(const GArray *chain)
{
    Bounds bounds = {0};
    for (; link_at(chain, bounds.after)->side != SIDE_AFTER; bounds.after++) {
        if (link_at(chain, bounds.after)->side == SIDE_BEFORE)
            bounds.before = bounds.after;
    }
    return bounds;
}

/* Returns the untested link that is furthest from all the tested ones, or NULL. It thus gets out of
 * a long stretch of broken commits in few steps. */
static Link *choose_link(const GArray *chain, Bounds bounds)
{
    guint chosen = 0, widest = 1;
    for (guint from = bounds.before, to = from + 1; to <= bounds.after; to++) {
        if (link_at(chain, to)->side == SIDE_UNKNOWN)
            continue;
        if (to - from > widest) {
            widest = to - from;
            chosen = from + widest / 2;
        }
        from = to;
    }
    return chosen ? link_at(chain, chosen) : NULL;
}

static bool close_in(const Search *self, const GArray *chain, GError **error)
{
    for (;;) {
        Bounds bounds = find_bounds(chain);
        for (guint i = 1; i < chain->len; i++) {
            if (i != bounds.before && i != bounds.after)
                g_clear_pointer(&link_at(chain, i)->revision, revision_free);
        }
        Link *link = choose_link(chain, bounds);
        if (!link)
            return true;
        if (!judge(self, link_at(chain, 0), link, error))
            return false;
    }
}

/* Measures the two bounds against each other, and makes them the answer so far. */
static bool confirm(const Search *self, const GArray *chain, Bounds bounds, GError **error)
{
    Link *before = link_at(chain, bounds.before), *after = link_at(chain, bounds.after);
    g_autoptr(ComparedRuns) compared =
        compare(self, before, after, self->request->revisions.threshold, NULL, error);
    if (!compared)
        return false;
    Bisection *found = self->found;
    found->answer = found->steps->len;
    found->is_confirmed = shows_change(compared->comparison);
    record(self, describe(self, before, after, compared->comparison));
    g_ptr_array_set_size(found->skipped, 0);
    for (guint i = bounds.before + 1; i < bounds.after; i++)
        g_ptr_array_add(found->skipped, commit_copy(link_at(chain, i)->commit));
    return true;
}

static bool search_chain(const Search *self, GArray *chain, GError **error);

/* The tip of the branch could not be measured. If an earlier commit shows the change, the branch is
 * cut off after it. Otherwise the commits that could not be cleared are listed beside the merge. */
static bool pass_over_tip(const Search *self, GArray *branch, GError **error)
{
    guint tip = branch->len - 1;
    link_at(branch, tip)->side = SIDE_AFTER;
    bool fork_works = link_at(branch, 0)->revision != NULL;
    if (fork_works && !close_in(self, branch, error))
        return false;
    Bounds bounds = find_bounds(branch);
    link_at(branch, tip)->side = SIDE_SKIPPED;
    g_array_set_size(branch, bounds.after + 1);
    for (guint i = bounds.before + 1; bounds.after == tip && i <= tip; i++)
        g_ptr_array_add(self->found->skipped, commit_copy(link_at(branch, i)->commit));
    return true;
}

/* If no merged branch shows the change alone, the merge itself stays the answer. */
static bool search_branches(const Search *self, const Commit *before, const Commit *merge,
                            GError **error)
{
    for (char **tip = merge->parents; *tip; tip++) {
        g_autofree char *fork = git_ask(self->root, GIT_ARGS("merge-base", before->hash, *tip));
        if (!fork || g_str_equal(fork, *tip))
            continue;
        g_autoptr(GArray) branch = make_chain(self, fork, *tip, error);
        Link *last = branch ? link_at(branch, branch->len - 1) : NULL;
        if (!last || !judge(self, link_at(branch, 0), last, error))
            return false;
        if (last->side == SIDE_SKIPPED && !pass_over_tip(self, branch, error))
            return false;
        if (link_at(branch, branch->len - 1)->side == SIDE_AFTER)
            return search_chain(self, branch, error);
    }
    return true;
}

static bool search_for_large_step(const Search *self, GArray *chain, GError **error)
{
    Search coarse = *self;
    coarse.threshold = self->half_change;
    for (guint i = 1; i < chain->len - 1; i++) {
        if (link_at(chain, i)->side == SIDE_AFTER)
            link_at(chain, i)->side = SIDE_UNKNOWN;
    }
    return search_chain(&coarse, chain, error);
}

static bool search_chain(const Search *self, GArray *chain, GError **error)
{
    enum { MOST_TRIES = 2 };
    Bounds bounds = {0};
    for (int tries = 1; tries <= MOST_TRIES; tries++) {
        if (!close_in(self, chain, error))
            return false;
        bounds = find_bounds(chain);
        if (!confirm(self, chain, bounds, error))
            return false;
        if (self->found->is_confirmed)
            break;
        if (bounds.before > 0)
            link_at(chain, bounds.before)->side = SIDE_UNKNOWN;
        if (bounds.after < chain->len - 1)
            link_at(chain, bounds.after)->side = SIDE_UNKNOWN;
    }
    if (!self->found->is_confirmed && self->half_change > self->threshold)
        return search_for_large_step(self, chain, error);
    const Commit *after = link_at(chain, bounds.after)->commit;
    if (!self->found->is_confirmed || self->found->skipped->len ||
        g_strv_length(after->parents) < 2)
        return true;
    return search_branches(self, link_at(chain, bounds.before)->commit, after, error);
}

/* Only the points that changed are built from here on. If just the whole is shown to have changed,
 * those are all that have a ratio. */
static void focus(Search *self, const Comparison *comparison)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(guint32));
    double sum = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (comparison->counts[VERDICT_SLOWER] ? pair->verdict == VERDICT_SLOWER
                                               : !isnan(pair->ratio)) {
            g_array_append_val(rows, pair->base_row);
            sum += log(pair->ratio);
        }
    }
    if (rows->len < comparison->pairs->len)
        revisions_narrow(self->revisions, comparison->base->table, rows);
    if (self->threshold > 0)
        return;
    self->half_change = expm1(sum / rows->len / 2);
    self->threshold = CLAMP(self->half_change, DEFAULT_THRESHOLD, widest_threshold);
}

static bool compare_ends(Search *self, const GArray *chain, GError **error)
{
    const BisectRequest *request = self->request;
    Link *first = link_at(chain, 0), *last = link_at(chain, chain->len - 1);
    g_autoptr(ComparedRuns) compared = compare(self, first, last, self->threshold, NULL, error);
    if (!compared)
        return false;
    const Comparison *comparison = compared->comparison;
    if (!comparison->ratios)
        return fail_input(error, "no point works at both %s and %s; --best compares their winners",
                          request->good, request->bad);
    record(self, describe(self, first, last, comparison));
    if (shows_change(comparison)) {
        focus(self, comparison);
        return true;
    }
    bool is_same = shows_no_change(comparison);
    g_set_error(error, KBENCH_ERROR, is_same ? EXIT_INPUT : EXIT_UNDECIDED,
                "%s is not %s%s than %s, so there is no commit to find", request->bad,
                is_same ? "" : "shown to be ", bisection_direction(self->found), request->good);
    return false;
}

Bisection *bisect_find(const BisectRequest *request, GError **error)
{
    RevisionsRequest asked = request->revisions;
    asked.limits.for_gate = true;
    if (!(asked.limits.time_budget > 0))
        asked.limits.time_budget = default_time_budget;
    g_autoptr(Revisions) revisions = revisions_new(&asked, error);
    if (!revisions)
        return NULL;
    g_autoptr(Bisection) found = bisection_new(request->finds_faster);
    Search self = {request, revisions, revisions_root(revisions), asked.threshold, .found = found};
    g_autoptr(GArray) chain = make_chain(&self, request->good, request->bad, error);
    if (!chain)
        return NULL;
    notes_add(asked.notes, "bisecting %u commit%s", chain->len - 1, chain->len == 2 ? "" : "s");
    g_autoptr(Revision) working = revisions_build_working_tree(revisions, error);
    bool is_found =
        working && compare_ends(&self, chain, error) && search_chain(&self, chain, error);
    return is_found ? g_steal_pointer(&found) : NULL;
}

bool bisect_check(const Bisection *bisection, GError **error)
{
    if (bisection_is_certain(bisection))
        return true;
    g_set_error(error, KBENCH_ERROR, EXIT_UNDECIDED, "undecided: %s",
                bisection->is_confirmed ? "the change may be in a commit that was skipped"
                                        : "no single commit is shown to make the change");
    return false;
}
