/* `kbench doctor` tests a device by running kbench itself on it, with specs of its own. So it takes
 * the same path as a user's kernels, through the compiler, the worker, the check and the timer. */
#pragma once

#include "backends/backend.h"
#include "base/cancel.h"
#include "results/record.h"

typedef enum { FINDING_OK, FINDING_WARNING, FINDING_FAILED, FINDING_ABSENT } FindingStatus;

typedef struct {
    char *device, *test, *detail;
    FindingStatus status;
    GArray *figures; /* of Metric, for programs to read */
} Finding;

/* The device under test. */
typedef struct {
    const Backend *backend;
    Device device;
    const char *folder; /* scratch, and the working directory of its runs */
    double deadline;    /* by clock_now */
    const Cancel *cancel;
    GPtrArray *findings; /* of Finding */
} DoctorDevice;

GPtrArray *doctor_findings_new(void);
Finding *doctor_add(GPtrArray *findings, const char *device, const char *test, FindingStatus status,
                    const char *format, ...) G_GNUC_PRINTF(5, 6);

/* These add what may spoil a measurement. Call them before anything is run. */
void doctor_find_host_hazards(GPtrArray *findings);
void doctor_find_device_hazards(const DoctorDevice *self);

/* Runs every test on the device, and stores its peak rates. */
void doctor_test(const DoctorDevice *self);
