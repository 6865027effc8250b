/* --upload: the output folder goes to Google Cloud Storage, through gsutil. */
#pragma once

#include "base/cancel.h"
#include "cli/options.h"

/* Refuses, before the run, a destination that is not gs://, or a missing gsutil. */
bool upload_check(const Options *options, GError **error);
/* Nothing without --upload. A failure is only reported, since the files are still here. */
void upload_folder(const Options *options, const char *dir, const Cancel *cancel);
