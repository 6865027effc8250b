/* The command that executes a benchmark program once. */
#pragma once

#include "engine/sampler.h"

typedef struct {
    GStrv words;
    GStrv env;       /* NAME=VALUE, over our own environment */
    const char *dir; /* where it runs: the spec's folder for its own `run`, or else NULL for ours */
    char *trace;     /* where it will write one; NULL unless that is what is measured */
    GStrv stats;     /* the command that prints the stat lines, in the spec's folder; or NULL */
    char *profile;   /* the file that it needs, absolute; or NULL */
} Invocation;

/* Refuses unknown placeholders, and a program that is not there. */
bool invocation_check(const Plan *plan, GError **error);

Invocation *invocation_new(const Plan *plan, const Trial *trial);
void invocation_free(Invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)

/* A line for a shell that does the same. */
char *invocation_show(const Invocation *invocation);
