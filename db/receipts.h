/* What many points cost and what they wrote, read in bulk and without their logs. */
#pragma once

#include "db/history.h"

typedef struct {
    int64_t build;   /* its id, or 0 */
    double build_ms; /* 0 if it came from the cache */
    double run_ms;   /* of all its executions */
    GStrv reports;   /* the CSV files of its median execution, one a rank; may be NULL */
} Receipt;

/* `index` counts along `rows`, and `receipt` is lent for the call. Set `error` to stop. */
typedef void ReceiptFunc(void *context, guint index, const Receipt *receipt, GError **error);

/* `rows` holds indices (guint32) into the run's table. `take` may read the history. */
bool history_each_receipt(History *history, int64_t run, const GArray *rows, ReceiptFunc *take,
                          void *context, GError **error);
