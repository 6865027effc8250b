/* What all slots of a run know of its reference, whichever workers come and go: the file of its
 * answers (worker/answers.h), and the input sets on which it faults. Any thread may use it. */
#pragma once

#include "plan/plan.h"
#include "worker/protocol.h"

typedef struct ReferenceRecord ReferenceRecord;

/* All who hold the record of one plan at the same time share it. */
ReferenceRecord *reference_record_acquire(const Plan *plan);
void reference_record_release(ReferenceRecord *record);

/* Sets the launch's `answers`, `faulty_sets` and `fault`. */
void reference_record_fill(ReferenceRecord *record, Launch *launch);
/* Notes that the reference has ended a worker on an input set of this launch's problem. Returns
 * false if the launch had already said so. */
bool reference_record_add_fault(ReferenceRecord *record, const Launch *launch, int input_set,
                                const char *how);
