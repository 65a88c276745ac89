/* The engine's elementary functions against long double, in units in the last place. The build
 * compiles this file once for each precision and instruction set. */
#include "backend/cpu/elementary.h"
#include "draws.h"
#include "elementary_checks.h"

#include <stdio.h>

enum {
    DRAWS = 20000,
    /* The float32 series is fitted to 2^f, not to 2^f - 1. The engine takes tanh in float64. */
    TANH_ULPS = BY_PRECISION(4, 16)
};

typedef struct Interval {
    const char *name;
    Vector (*function)(Vector x);
    long double (*reference)(long double x);
    double low, high; /* drawn evenly in the logarithm if both have one sign */
    double ulps;
} Interval;

static Vector call_exp2(Vector x) {
    return vector_exp2(x);
}

static Vector call_log2(Vector x) {
    return vector_log2(x);
}

static Vector call_log2_1p(Vector x) {
    return vector_log2_1p(x);
}

static Vector call_tanh(Vector x) {
    return vector_tanh(x);
}

static long double log2_1p(long double x) {
    return log1pl(x) / logl(2);
}

static const Interval INTERVALS[] = {
    {"exp2", call_exp2, exp2l, -1, 1, 4},
    {"exp2", call_exp2, exp2l, 3 - REAL_MAX_EXP, REAL_MAX_EXP - 1, 4},
    {"exp2", call_exp2, exp2l, -1e-20, -1, 4},
    {"log2", call_log2, log2l, 0.5, 2, 4},
    {"log2", call_log2, log2l, 0.999, 1.001, 4},
    {"log2", call_log2, log2l, 2 * REAL_MIN, REAL_MAX / 8, 4},
    {"log2_1p", call_log2_1p, log2_1p, 1e-30, 1, 4},
    {"log2_1p", call_log2_1p, log2_1p, 0.1, 10, 4},
    {"log2_1p", call_log2_1p, log2_1p, 1, REAL_MAX / 8, 4},
    {"tanh", call_tanh, tanhl, -1, 1, TANH_ULPS},
    {"tanh", call_tanh, tanhl, -25, 25, TANH_ULPS},
    {"tanh", call_tanh, tanhl, 1e-30, 1e30, TANH_ULPS},
    {"tanh", call_tanh, tanhl, -1e-30, -1e30, TANH_ULPS}};

static double draw_from(Draws *draws, const Interval *interval) {
    double t = draw_uniform(draws);
    double low = interval->low;
    double high = interval->high;
    if ((low < 0) != (high < 0))
        return low + t * (high - low);
    return copysign(exp2((1 - t) * log2(fabs(low)) + t * log2(fabs(high))), low);
}

static bool is_accurate(const Interval *interval) {
    Draws draws = draws_from_seed(1);
    double worst = 0;
    for (int64_t i = 0; i < DRAWS; i += LANES) {
        Vector x = vector_all(0);
        for (int64_t lane = 0; lane < LANES; lane++)
            x[lane] = (Real)draw_from(&draws, interval);
        Vector y = interval->function(x);
        for (int64_t lane = 0; lane < LANES; lane++) {
            long double right = interval->reference(x[lane]);
            long double ulp = ldexpl(1, ilogbl(right == 0 ? REAL_MIN : right) - REAL_FRACTION_BITS);
            double error = (double)(fabsl(y[lane] - right) / ulp);
            worst = isnan(error) ? INFINITY : fmax(worst, error);
        }
    }
    printf("%s from %g to %g: %.2f ulps, of %g allowed\n", interval->name, interval->low,
           interval->high, worst, interval->ulps);
    return worst <= interval->ulps;
}

/* The error is absolute: near a zero, the rounding of the phase already costs as much. */
static bool cosine_is_accurate(double reach) {
    Draws draws = draws_from_seed(1);
    double worst = 0;
    for (int64_t i = 0; i < DRAWS; i++) {
        Real turns = (Real)(reach * (2 * draw_uniform(&draws) - 1));
        long double right = cosl(2 * acosl(-1) * remainderl(turns, 1));
        long double error = fabsl(vector_cos_turns(vector_all(turns))[i % LANES] - right);
        worst = isnan(error) ? INFINITY : fmax(worst, ldexp((double)error, REAL_FRACTION_BITS + 1));
    }
    printf("cos to %g turns: %.2f roundings of 1, of 4 allowed\n", reach, worst);
    return worst <= 4;
}

static bool is_exact(const char *name, Vector (*function)(Vector), Real x, Real expected) {
    Real y = function(vector_all(x))[0];
    if (y != expected)
        printf("%s(%g) is %.17g, not %g\n", name, (double)x, (double)y, (double)expected);
    return y == expected;
}

int count_elementary_failures(void) {
    int failed = 0;
    for (size_t i = 0; i < sizeof INTERVALS / sizeof *INTERVALS; i++)
        failed += !is_accurate(&INTERVALS[i]);
    failed += !cosine_is_accurate(1) + !cosine_is_accurate(100);
    failed += !cosine_is_accurate(BY_PRECISION(1e12, 1e6));
    failed += !is_exact("exp2", call_exp2, 0, 1);
    failed += !is_exact("exp2", call_exp2, -3, 0.125F);
    failed += !is_exact("exp2", call_exp2, -2000, 0);
    failed += !is_exact("exp2", call_exp2, -REAL_MAX, 0);
    failed += !is_exact("exp2", call_exp2, -INFINITY, 0);
    failed += !is_exact("log2", call_log2, 1, 0);
    failed += !is_exact("log2", call_log2, 8, 3);
    failed += !is_exact("log2_1p", call_log2_1p, 0, 0);
    failed += !is_exact("tanh", call_tanh, 0, 0);
    failed += !is_exact("tanh", call_tanh, REAL_MAX, 1);
    failed += !is_exact("tanh", call_tanh, -REAL_MAX, -1);
    return failed;
}
