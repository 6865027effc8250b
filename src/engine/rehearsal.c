#include "engine/rehearsal.h"

#include "base/text.h"
#include "engine/feed.h"
#include "engine/sampler.h"
#include "engine/survey.h"

static void print_line(FILE *out, const char *command)
{
    g_autofree char *printable = text_printable(command, false);
    fprintf(out, "%s\n", printable);
}

/* `binaries` maps a build's command to where its binary would be. */
static const char *rehearse_build(FILE *out, const Plan *plan, const Candidate *candidate,
                                  GHashTable *binaries)
{
    g_autofree char *identity = plan_show_build(plan, candidate->point);
    char *binary = identity ? g_hash_table_lookup(binaries, identity) : NULL;
    if (binary || !identity)
        return binary;
    binary = plan_binary_link(plan, candidate->dir, candidate->point);
    g_hash_table_insert(binaries, g_steal_pointer(&identity), binary);
    g_auto(GStrv) words = recipe_command(plan->recipe, candidate->point, binary, NULL);
    g_autofree char *command = text_join_words((const char **)words);
    if (!plan_runs_only(plan))
        print_line(out, command);
    return binary;
}

static void rehearse(FILE *out, const Plan *plan, const Candidate *candidate, GHashTable *binaries)
{
    Trial trial = {
        .point = candidate->point,
        .binary = rehearse_build(out, plan, candidate, binaries),
        .dir = candidate->dir,
        .devices =
            (const Device *[]){plan_device(plan, (int)(candidate->position % plan->devices->len))},
        .device_count = 1,
    };
    g_autofree char *command = plan->options->build_only ? NULL : plan->sampler->show(plan, &trial);
    if (command)
        print_line(out, command);
}

bool rehearsal_print(FILE *out, const Plan *plan, GError **error)
{
    int64_t total;
    if (!survey_mesh(plan, &total, error))
        return false;
    g_autoptr(GHashTable) binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Proposer *proposer = NULL;
    if (plan->method.by_problem && !(proposer = proposer_new_rehearsal(plan, error)))
        return false;
    Feed *feed = feed_new(plan, plan->output_dir, proposer);
    FeedStep step;
    while ((step = feed_next(feed, 0, error)).kind != FEED_END && step.kind != FEED_FAILED) {
        if (step.candidate && step.candidate->status == STATUS_OK) {
            rehearse(out, plan, step.candidate, binaries);
            feed_observe(feed, step.candidate, 1);
        }
        g_clear_pointer(&step.candidate, candidate_free);
    }
    feed_free(feed);
    return step.kind == FEED_END;
}
