/* The source that puts each problem's baseline before the first trial that another source gives for
 * that problem. So no filter, search or budget can leave a problem with results but no baseline. */
#pragma once

#include "engine/journal.h"
#include "engine/resume.h"
#include "engine/trial_source.h"

/* All of this must outlive the source. A dry run has no `journal` and no `resume`. */
typedef struct {
    const Plan *plan;
    const char *output_dir;
    Journal *journal;
    const Resume *resume;
} BaselineRequest;

/* Takes `inner`, and returns it unchanged if the spec has no baseline. */
TrialSource *source_baseline_new(TrialSource *inner, const BaselineRequest *request,
                                 GError **error);
