#include "engine/builds.h"

static void shared_build_free(void *self)
{
    SharedBuild *shared = self;
    point_free(shared->point);
    g_free(shared->dir);
    g_queue_clear(&shared->waiting);
    g_clear_pointer(&shared->build, build_free);
    g_free(shared);
}

Builds *builds_new(const Plan *plan)
{
    Builds *builds = g_new0(Builds, 1);
    builds->plan = plan;
    builds->by_command = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shared_build_free);
    return builds;
}

void builds_free(Builds *builds)
{
    g_queue_clear(&builds->unstarted);
    g_hash_table_unref(builds->by_command);
    g_free(builds);
}

SharedBuild *builds_find(Builds *builds, const Trial *trial)
{
    g_autofree char *command = plan_show_build(builds->plan, trial->point);
    SharedBuild *shared = g_hash_table_lookup(builds->by_command, command);
    if (shared)
        return shared;
    shared = g_new0(SharedBuild, 1);
    shared->point = point_copy(trial->point);
    shared->dir = g_strdup(trial->dir);
    g_hash_table_insert(builds->by_command, g_steal_pointer(&command), shared);
    g_queue_push_tail(&builds->unstarted, shared);
    return shared;
}

void builds_forget(Builds *builds, SharedBuild *shared)
{
    g_autofree char *command = plan_show_build(builds->plan, shared->point);
    g_hash_table_remove(builds->by_command, command);
}

void builds_finish(Builds *builds, SharedBuild *shared, Build *build, int64_t id)
{
    g_clear_pointer(&build->log, g_free);
    g_clear_pointer(&build->inputs, g_strfreev);
    g_clear_pointer(&build->command, g_free);
    shared->build = build;
    shared->id = id;
    if (!build->path)
        return;
    const char *digest = digests_of(builds->plan->digests, build->path);
    if (!builds->binaries++)
        builds->digest = digest;
    builds->equal_binaries += digest == builds->digest;
}

bool builds_are_all_equal(const Builds *builds)
{
    return builds->binaries > 1 && builds->equal_binaries == builds->binaries;
}
