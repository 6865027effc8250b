/* The functions of Python's math module. */
#include <float.h>
#include <math.h>

#include "expr/function.h"

static double real_arg(const Call *call, int index)
{
    return function_real(call->context, call->args[index]);
}

static Value out_of_domain(const Call *call)
{
    return context_raise(call->context, "%s() is not defined there", call->function->name);
}

/* Python raises where C would make a NaN or an infinity that was not among the arguments. */
static Value checked(const Call *call, double result, double a, double b)
{
    if (isnan(result) && !isnan(a) && !isnan(b))
        return out_of_domain(call);
    if (isinf(result) && isfinite(a) && isfinite(b))
        return context_raise(call->context, "%s() has no finite value there", call->function->name);
    return value_float(result);
}

static Value run_one(const Call *call)
{
    double x = real_arg(call, 0);
    context_spend(call->context, 10);
    return checked(call, call->function->of_one(x), x, 0);
}

static Value run_two(const Call *call)
{
    double a = real_arg(call, 0), b = real_arg(call, 1);
    context_spend(call->context, 10);
    return checked(call, call->function->of_two(a, b), a, b);
}

static Value run_remainder(const Call *call)
{
    /* This call only charges the cost of the same long division. */
    operator_fmod(call->context, real_arg(call, 0), real_arg(call, 1));
    return run_two(call);
}

static Value run_unchecked(const Call *call)
{
    return value_float(call->function->of_one(real_arg(call, 0)));
}

static Value run_whole(const Call *call)
{
    if (is_integer(call->args[0]))
        return value_int(call->args[0].i);
    return function_truncate(call->context, call->function->of_one(real_arg(call, 0)));
}

static Value run_log(const Call *call)
{
    Value natural = run_one(call);
    if (stopped(natural) || stopped(call->args[1]))
        return natural;
    double base = real_arg(call, 1);
    if (base <= 0)
        return out_of_domain(call);
    return operator_binary(call->context, OP_DIVIDE, natural, value_float(log(base)));
}

static Value run_nextafter(const Call *call)
{
    return value_float(nextafter(real_arg(call, 0), real_arg(call, 1)));
}

static Value run_isnan(const Call *call)
{
    return value_bool(isnan(real_arg(call, 0)));
}

static Value run_isinf(const Call *call)
{
    return value_bool(isinf(real_arg(call, 0)));
}

static Value run_isfinite(const Call *call)
{
    return value_bool(isfinite(real_arg(call, 0)));
}

static Value run_isclose(const Call *call)
{
    double a = real_arg(call, 0), b = real_arg(call, 1);
    double relative = stopped(call->args[2]) ? 1e-9 : real_arg(call, 2);
    double absolute = stopped(call->args[3]) ? 0 : real_arg(call, 3);
    if (relative < 0 || absolute < 0)
        return out_of_domain(call);
    double allowed = fmax(relative * fmax(fabs(a), fabs(b)), absolute);
    return value_bool(a == b || (isfinite(a) && isfinite(b) && fabs(a - b) <= allowed));
}

static Value run_ldexp(const Call *call)
{
    double x = real_arg(call, 0);
    int64_t exponent = function_integer(call->context, call->args[1]);
    return checked(call, ldexp(x, (int)CLAMP(exponent, INT_MIN, INT_MAX)), x, 0);
}

static Value run_frexp(const Call *call)
{
    int exponent = 0;
    double fraction = frexp(real_arg(call, 0), &exponent);
    return list_pair(call->context, value_float(fraction), value_int(exponent));
}

static Value run_modf(const Call *call)
{
    double whole, fraction = modf(real_arg(call, 0), &whole);
    return list_pair(call->context, value_float(fraction), value_float(whole));
}

/* Returns the distance from `a` to `b`, or to the origin if `b` is NULL. */
static Value distance(ExprContext *context, const ValueList *a, const ValueList *b)
{
    long double length = 0;
    for (int64_t i = 0; i < a->count && context_spend(context, 20); i++)
        length = hypotl(length, function_real(context, list_item(a, i)) -
                                    (b ? function_real(context, list_item(b, i)) : 0));
    return value_float((double)length);
}

static Value run_hypot(const Call *call)
{
    return distance(call->context, call->positional, NULL);
}

static Value run_dist(const Call *call)
{
    const ValueList *a = list_iterate(call->context, call->args[0]);
    const ValueList *b = list_iterate(call->context, call->args[1]);
    return a->count == b->count ? distance(call->context, a, b) : out_of_domain(call);
}

/* An exact sum is kept as floats of rising size whose bits do not overlap (Shewchuk, 1997). */
typedef struct {
    double parts[DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG + 2];
    int count;
} ExactSum;

/* Returns a + b, and what rounding took from it in `lost`. */
static double add_exactly(double a, double b, double *lost)
{
    double sum = a + b;
    *lost = fabs(a) < fabs(b) ? a - (sum - b) : b - (sum - a);
    return sum;
}

/* Returns false if the sum overflows. */
static bool exact_sum_add(ExactSum *sum, double x)
{
    int kept = 0;
    for (int i = 0; i < sum->count; i++) {
        x = add_exactly(x, sum->parts[i], &sum->parts[kept]);
        kept += sum->parts[kept] != 0;
    }
    sum->parts[kept] = x;
    sum->count = kept + (x != 0);
    return isfinite(x);
}

static double exact_sum_round(const ExactSum *sum)
{
    double total = 0, lost = 0;
    int left = sum->count;
    while (left && lost == 0)
        total = add_exactly(total, sum->parts[--left], &lost);
    /* If that was a tie, the smaller parts break it. */
    double other = total + 2 * lost;
    bool past_half = left && (lost < 0) == (sum->parts[left - 1] < 0) && other - total == 2 * lost;
    return past_half ? other : total;
}

static Value run_fsum(const Call *call)
{
    const ValueList *list = list_consume(call->context, call->args[0]);
    ExactSum sum = {0};
    context_spend(call->context, 50);
    double infinities = 0, nans = 0;
    for (int64_t i = 0; i < list->count && context_spend(call->context, sum.count); i++) {
        double x = function_real(call->context, list_item(list, i));
        if (!isfinite(x)) {
            *(isnan(x) ? &nans : &infinities) += x;
            sum.count = 0;
        } else if (!exact_sum_add(&sum, x)) {
            return context_raise(call->context, "the sum is too large for a float");
        }
    }
    if (isnan(infinities))
        return out_of_domain(call);
    return value_float(exact_sum_round(&sum) + infinities + nans);
}

static Value run_prod(const Call *call)
{
    return function_fold(call, OP_MULTIPLY, value_int(1));
}

static Value narrow(ExprContext *context, unsigned __int128 number)
{
    return number > INT64_MAX ? context_overflow(context) : value_int((int64_t)number);
}

static uint64_t positional_magnitude(const Call *call, int64_t index)
{
    int64_t number = function_integer(call->context, call->positional->items[index]);
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static uint64_t common_divisor(ExprContext *context, uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
        context->steps_left -= 2;
    }
    return a;
}

static Value run_gcd(const Call *call)
{
    uint64_t divisor = 0;
    for (int64_t i = 0; i < call->positional->count; i++)
        divisor = common_divisor(call->context, divisor, positional_magnitude(call, i));
    return narrow(call->context, divisor);
}

static Value run_lcm(const Call *call)
{
    unsigned __int128 multiple = 1;
    for (int64_t i = 0; i < call->positional->count; i++) {
        uint64_t next = positional_magnitude(call, i);
        if (next == 0)
            multiple = 0;
        else if (multiple <= INT64_MAX)
            multiple *= next / common_divisor(call->context, (uint64_t)multiple, next);
    }
    return narrow(call->context, multiple);
}

static int64_t natural_arg(const Call *call, int index)
{
    int64_t number = function_integer(call->context, call->args[index]);
    if (number < 0)
        out_of_domain(call);
    return MAX(number, 0);
}

static Value run_isqrt(const Call *call)
{
    uint64_t square = (uint64_t)natural_arg(call, 0), root = (uint64_t)sqrt((double)square) + 1;
    while (root * root > square)
        root--;
    return value_int((int64_t)root);
}

/* Counts the ways to take `k` things of `n`. */
static Value count_choices(ExprContext *context, int64_t n, int64_t k, bool ordered)
{
    unsigned __int128 ways = k <= n;
    k = ordered ? k : MIN(k, n - k);
    for (int64_t i = 0; i < k && ways && ways <= INT64_MAX && context_spend(context, 2); i++)
        ways = ways * (uint64_t)(n - i) / (uint64_t)(ordered ? 1 : i + 1);
    return narrow(context, ways);
}

static Value run_perm(const Call *call)
{
    int64_t n = natural_arg(call, 0);
    int64_t k = call->args[1].type <= VALUE_NONE ? n : natural_arg(call, 1);
    return count_choices(call->context, n, k, true);
}

static Value run_comb(const Call *call)
{
    return count_choices(call->context, natural_arg(call, 0), natural_arg(call, 1), false);
}

static double degrees(double angle)
{
    return angle * (180 / G_PI);
}

static double radians(double angle)
{
    return angle * (G_PI / 180);
}

static double ulp(double x)
{
    x = fabs(x);
    if (!isfinite(x))
        return x;
    return x == DBL_MAX ? x - nextafter(x, 0) : nextafter(x, INFINITY) - x;
}

/* lgamma() writes the sign to a global. */
static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

const Function math_functions[] = {
    {"math.acos", run_one, 1, 1, .of_one = acos},
    {"math.acosh", run_one, 1, 1, .of_one = acosh},
    {"math.asin", run_one, 1, 1, .of_one = asin},
    {"math.asinh", run_one, 1, 1, .of_one = asinh},
    {"math.atan", run_one, 1, 1, .of_one = atan},
    {"math.atan2", run_two, 2, 2, .of_two = atan2},
    {"math.atanh", run_one, 1, 1, .of_one = atanh},
    {"math.cbrt", run_one, 1, 1, .of_one = cbrt},
    {"math.ceil", run_whole, 1, 1, .of_one = ceil},
    {"math.comb", run_comb, 2, .most = 2},
    {"math.copysign", run_two, 2, 2, .of_two = copysign},
    {"math.cos", run_one, 1, 1, .of_one = cos},
    {"math.cosh", run_one, 1, 1, .of_one = cosh},
    {"math.degrees", run_unchecked, 1, 1, .of_one = degrees},
    {"math.dist", run_dist, 2, .most = 2},
    {"math.erf", run_one, 1, 1, .of_one = erf},
    {"math.erfc", run_one, 1, 1, .of_one = erfc},
    {"math.exp", run_one, 1, 1, .of_one = exp},
    {"math.exp2", run_one, 1, 1, .of_one = exp2},
    {"math.expm1", run_one, 1, 1, .of_one = expm1},
    {"math.fabs", run_one, 1, 1, .of_one = fabs},
    {"math.factorial", run_perm, 1, .most = 1},
    {"math.floor", run_whole, 1, 1, .of_one = floor},
    {"math.fmod", run_remainder, 2, 2, .of_two = fmod},
    {"math.frexp", run_frexp, 1, .most = 1},
    {"math.fsum", run_fsum, 1, .most = 1},
    {"math.gamma", run_one, 1, 1, .of_one = tgamma},
    {"math.gcd", run_gcd, 0, .most = ANY_NUMBER},
    {"math.hypot", run_hypot, 0, .most = ANY_NUMBER},
    {"math.isclose", run_isclose, 2, 2, .keywords = {"a", "b", "rel_tol", "abs_tol"}},
    {"math.isfinite", run_isfinite, 1, .most = 1},
    {"math.isinf", run_isinf, 1, .most = 1},
    {"math.isnan", run_isnan, 1, .most = 1},
    {"math.isqrt", run_isqrt, 1, .most = 1},
    {"math.lcm", run_lcm, 0, .most = ANY_NUMBER},
    {"math.ldexp", run_ldexp, 2, .most = 2},
    {"math.lgamma", run_one, 1, 1, .of_one = log_gamma},
    {"math.log", run_log, 1, 2, .of_one = log},
    {"math.log10", run_one, 1, 1, .of_one = log10},
    {"math.log1p", run_one, 1, 1, .of_one = log1p},
    {"math.log2", run_one, 1, 1, .of_one = log2},
    {"math.modf", run_modf, 1, .most = 1},
    {"math.nextafter", run_nextafter, 2, .most = 2},
    {"math.perm", run_perm, 1, .most = 2},
    {"math.pow", run_two, 2, 2, .of_two = pow},
    {"math.prod", run_prod, 1, 1, .keywords = {NULL, "start"}},
    {"math.radians", run_unchecked, 1, 1, .of_one = radians},
    {"math.remainder", run_remainder, 2, 2, .of_two = remainder},
    {"math.sin", run_one, 1, 1, .of_one = sin},
    {"math.sinh", run_one, 1, 1, .of_one = sinh},
    {"math.sqrt", run_one, 1, 1, .of_one = sqrt},
    {"math.tan", run_one, 1, 1, .of_one = tan},
    {"math.tanh", run_one, 1, 1, .of_one = tanh},
    {"math.trunc", run_whole, 1, 1, .of_one = trunc},
    {"math.ulp", run_unchecked, 1, 1, .of_one = ulp},
    {0},
};
