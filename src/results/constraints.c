#include "results/constraints.h"

#include <math.h>

#include "results/metrics.h"
#include "spec/tuning.h"

/* Returns how far apart the two sides of a broken comparison are, or 1 if that is not known. */
static double distance(double left, double right)
{
    double apart = left > 0 && right > 0 ? fabs(log(left) - log(right))
                                         : fabs(left - right) / (fabs(left) + fabs(right));
    return isfinite(apart) ? fmax(apart, 1e-9) : 1;
}

double constraints_violation(const Spec *spec, const Point *point, double time_ms,
                             const GArray *metrics)
{
    const GArray *constraints = spec->tuning->constraints;
    double sum = 0;
    bool is_known = true;
    for (guint i = 0; constraints && i < constraints->len; i++) {
        const Constraint *constraint = &g_array_index(constraints, Constraint, i);
        double truth = metrics_evaluate(constraint->formula.expr, spec, point, time_ms, metrics);
        is_known &= !isnan(truth);
        if (truth == 0)
            sum += distance(metrics_evaluate(constraint->left, spec, point, time_ms, metrics),
                            metrics_evaluate(constraint->right, spec, point, time_ms, metrics));
    }
    return sum > 0 || is_known ? sum : NAN;
}
