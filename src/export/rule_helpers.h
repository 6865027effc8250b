/* An exported C header gets those of these paragraphs that its rules call. A paragraph defines the
 * first kb_ function that it names, and calls only earlier ones. This first one is not copied, and
 * the second is copied with any other. */
#include <math.h>

/* A number with Python's arithmetic. An error fails a rule, and an unknown name passes it. */
typedef enum { KB_INT, KB_REAL, KB_ERROR, KB_UNKNOWN } kb_kind;
typedef struct {
    kb_kind kind;
    long long i;
    double f;
} kb_number;

static inline kb_number kb_int(long long i)
{
    kb_number n = {KB_INT, i, (double)i};
    return n;
}

static inline kb_number kb_real(double f)
{
    kb_number n = {KB_REAL, 0, f};
    return n;
}

static inline kb_number kb_error(void)
{
    kb_number n = {KB_ERROR, 0, 0};
    return n;
}

static inline kb_number kb_unknown(void)
{
    kb_number n = {KB_UNKNOWN, 0, 0};
    return n;
}

static inline int kb_holds(kb_number a)
{
    return a.kind == KB_UNKNOWN || a.f != 0;
}

static inline int kb_ints(kb_number a, kb_number b)
{
    return a.kind == KB_INT && b.kind == KB_INT;
}

static inline kb_number kb_after(kb_number a, kb_number b, kb_number result)
{
    return a.kind > KB_REAL ? a : b.kind > KB_REAL ? b : result;
}

static inline kb_number kb_sized(kb_number a, kb_number b, double f, unsigned long long wrapped)
{
    if (!kb_ints(a, b))
        return kb_after(a, b, kb_real(f));
    return f > -9.2233720368547e18 && f < 9.2233720368547e18 ? kb_int((long long)wrapped)
                                                             : kb_error();
}

static inline kb_number kb_add(kb_number a, kb_number b)
{
    return kb_sized(a, b, a.f + b.f, (unsigned long long)a.i + (unsigned long long)b.i);
}

static inline kb_number kb_sub(kb_number a, kb_number b)
{
    return kb_sized(a, b, a.f - b.f, (unsigned long long)a.i - (unsigned long long)b.i);
}

static inline kb_number kb_mul(kb_number a, kb_number b)
{
    return kb_sized(a, b, a.f * b.f, (unsigned long long)a.i * (unsigned long long)b.i);
}

static inline kb_number kb_div(kb_number a, kb_number b)
{
    return kb_after(a, b, b.f == 0 ? kb_error() : kb_real(a.f / b.f));
}

static inline kb_number kb_mod(kb_number a, kb_number b)
{
    long long rest = b.i == 0 || b.i == -1 ? 0 : a.i % b.i;
    return kb_after(a, b,
                    b.i ? kb_int(rest && (rest < 0) != (b.i < 0) ? rest + b.i : rest) : kb_error());
}

static inline kb_number kb_floor_div(kb_number a, kb_number b)
{
    if (b.i == 0 || b.i == -1)
        return kb_after(a, b, b.i ? kb_mul(a, b) : kb_error());
    return kb_after(a, b, kb_int(a.i / b.i - (a.i % b.i && (a.i < 0) != (b.i < 0))));
}

static inline kb_number kb_ceil_div(kb_number a, kb_number b)
{
    return kb_add(kb_floor_div(a, b), kb_int(kb_mod(a, b).i != 0));
}

static inline kb_number kb_real_mod(kb_number a, kb_number b)
{
    if (kb_ints(a, b) || b.f == 0)
        return kb_mod(a, b);
    double rest = fmod(a.f, b.f);
    return kb_after(a, b, kb_real(rest != 0 && (rest < 0) != (b.f < 0) ? rest + b.f : rest));
}

static inline kb_number kb_real_floor_div(kb_number a, kb_number b)
{
    if (kb_ints(a, b) || b.f == 0)
        return kb_floor_div(a, b);
    double rest = fmod(a.f, b.f),
           ratio = (a.f - rest) / b.f - (rest != 0 && (rest < 0) != (b.f < 0));
    return kb_after(a, b, kb_real(floor(ratio) + (ratio - floor(ratio) > 0.5)));
}

static inline kb_number kb_real_ceil_div(kb_number a, kb_number b)
{
    return kb_add(kb_real_floor_div(a, b), kb_int(kb_real_mod(a, b).f != 0));
}

static inline kb_number kb_natural_pow(kb_number a, kb_number b)
{
    kb_number power = kb_int(1);
    for (long long left = b.i > 64 ? 64 + b.i % 2 : b.i; left > 0; left--)
        power = kb_mul(power, a);
    return kb_after(a, b, power);
}

static inline kb_number kb_pow(kb_number a, kb_number b)
{
    if (kb_ints(a, b) && b.i >= 0)
        return kb_natural_pow(a, b);
    double f = pow(a.f, b.f);
    return kb_after(a, b, !isfinite(f) && isfinite(a.f) && isfinite(b.f) ? kb_error() : kb_real(f));
}

static inline kb_number kb_shift_left(kb_number a, kb_number b)
{
    if (!kb_ints(a, b) || b.i < 0)
        return kb_after(a, b, kb_error());
    return a.i ? kb_mul(a, kb_natural_pow(kb_int(2), b)) : a;
}

static inline kb_number kb_shift_right(kb_number a, kb_number b)
{
    if (!kb_ints(a, b) || b.i < 0)
        return kb_after(a, b, kb_error());
    return kb_int(a.i >> (b.i < 63 ? b.i : 63));
}

static inline kb_number kb_bits(char op, kb_number a, kb_number b)
{
    if (!kb_ints(a, b))
        return kb_after(a, b, kb_error());
    return kb_int(op == '&' ? a.i & b.i : op == '|' ? a.i | b.i : a.i ^ b.i);
}

static inline kb_number kb_less(kb_number a, kb_number b)
{
    return kb_after(a, b, kb_int(kb_ints(a, b) ? a.i < b.i : a.f < b.f));
}

static inline kb_number kb_at_most(kb_number a, kb_number b)
{
    return kb_after(a, b, kb_int(kb_ints(a, b) ? a.i <= b.i : a.f <= b.f));
}

static inline kb_number kb_greater(kb_number a, kb_number b)
{
    return kb_after(a, b, kb_int(kb_ints(a, b) ? a.i > b.i : a.f > b.f));
}

static inline kb_number kb_at_least(kb_number a, kb_number b)
{
    return kb_after(a, b, kb_int(kb_ints(a, b) ? a.i >= b.i : a.f >= b.f));
}

static inline kb_number kb_equal(kb_number a, kb_number b)
{
    return kb_after(a, b, kb_int(kb_ints(a, b) ? a.i == b.i : a.f == b.f));
}

static inline kb_number kb_if(kb_number test, kb_number yes, kb_number no)
{
    return test.kind > KB_REAL ? test : test.f != 0 ? yes : no;
}

static inline kb_number kb_not(kb_number a)
{
    return kb_if(a, kb_int(0), kb_int(1));
}

static inline kb_number kb_and(kb_number a, kb_number b)
{
    return kb_if(a, b, a);
}

static inline kb_number kb_or(kb_number a, kb_number b)
{
    return kb_if(a, a, b);
}

static inline kb_number kb_defined(kb_number a)
{
    return kb_after(a, a, kb_int(1));
}

static inline kb_number kb_abs(kb_number a)
{
    return a.f < 0 ? kb_mul(a, kb_int(-1)) : a;
}

static inline kb_number kb_min(kb_number a, kb_number b)
{
    return kb_if(kb_greater(a, b), b, a);
}

static inline kb_number kb_max(kb_number a, kb_number b)
{
    return kb_if(kb_less(a, b), b, a);
}

static inline kb_number kb_trunc(kb_number a)
{
    if (a.kind != KB_REAL)
        return a;
    return a.f > -9.2233720368547e18 && a.f < 9.2233720368547e18 ? kb_int((long long)a.f)
                                                                 : kb_error();
}

static inline kb_number kb_whole(kb_number a)
{
    return kb_equal(a, kb_trunc(a));
}

static inline kb_number kb_floor(kb_number a)
{
    return kb_sub(kb_trunc(a), kb_less(a, kb_trunc(a)));
}

static inline kb_number kb_ceil(kb_number a)
{
    return kb_add(kb_trunc(a), kb_greater(a, kb_trunc(a)));
}

static inline kb_number kb_round(kb_number a)
{
    kb_number below = kb_floor(a);
    return kb_add(below, kb_int(a.f - below.f > 0.5 || (a.f - below.f == 0.5 && below.i % 2)));
}

static inline kb_number kb_gcd(kb_number a, kb_number b)
{
    if (!kb_ints(a, b))
        return kb_after(a, b, kb_error());
    while (b.i) {
        kb_number rest = kb_mod(a, b);
        a = b;
        b = rest;
    }
    return kb_abs(a);
}

static inline kb_number kb_lcm(kb_number a, kb_number b)
{
    kb_number common = kb_gcd(a, b);
    return common.i ? kb_abs(kb_mul(kb_floor_div(a, common), b)) : common;
}

static inline kb_number kb_isqrt(kb_number a)
{
    if (a.kind != KB_INT || a.i < 0)
        return kb_after(a, a, kb_error());
    long long root = (long long)sqrt(a.f);
    return kb_int(root - (root && root > a.i / root));
}

static inline kb_number kb_math(double (*function)(double), kb_number a)
{
    double f = function(a.f);
    return kb_after(
        a, a, (isnan(f) && !isnan(a.f)) || (isinf(f) && !isinf(a.f)) ? kb_error() : kb_real(f));
}
