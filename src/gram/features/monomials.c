/* Those of degree t that start with the variable j are x_j times a tail of those of degree t - 1:
 * the ones with no earlier variable. So each takes one pass over a contiguous run. */
#include "gram/features/monomials.h"

#include "gram/features/method.h"

#include <math.h>

enum {
    BEYOND_RANGE = 4 * DBL_MAX_EXP
};

Wide wide_scaled(Wide a, double factor, double divisor) {
    int up, down, rest;
    double fraction = a.fraction * frexp(factor, &up) / frexp(divisor, &down);
    fraction = frexp(fraction, &rest);
    return (Wide){fraction, a.exponent + up - down + rest};
}

static Wide wide_root(Wide a) {
    int64_t odd = a.exponent & 1;
    return (Wide){sqrt(odd ? 2 * a.fraction : a.fraction), (a.exponent - odd) / 2};
}

static double shifted(double fraction, int64_t exponent) {
    if (exponent > -63 && exponent < 63) /* the usual case, for which ldexp is slow */
        return exponent < 0 ? fraction / (double)(INT64_C(1) << -exponent)
                            : fraction * (double)(INT64_C(1) << exponent);
    return ldexp(fraction, (int)max_int64(-BEYOND_RANGE, min_int64(exponent, BEYOND_RANGE)));
}

/* C(width + degree, degree): the monomials up to that degree. */
static int64_t count_up_to(int64_t width, int64_t degree) {
    __uint128_t count = degree >= 0;
    for (int64_t k = 1; k <= min_int64(width, degree) && count < INT64_MAX; k++)
        count = count * ((uint64_t)max_int64(width, degree) + (uint64_t)k) / (uint64_t)k;
    return count < INT64_MAX ? (int64_t)count : INT64_MAX;
}

int64_t monomials_count(const Monomials *m) {
    if (m->lowest == m->degree && m->width > 0)
        return count_up_to(m->width - 1, m->degree);
    int64_t all = count_up_to(m->width, m->degree);
    return all == INT64_MAX ? all : all - count_up_to(m->width, m->lowest - 1);
}

int64_t monomials_scratch_count(const Monomials *m) {
    return count_up_to(m->width, m->degree);
}

/* The length of the tail for the variable after j, at degree t, from the length for j. */
static int64_t next_tail(const Monomials *m, int64_t tail, int64_t j, int64_t t) {
    int64_t later = m->width - 1 - j;
    return t == 1 ? 1 : tail * later / (later + t - 1);
}

/* Raising the first variable's power to p, at degree t, multiplies t! / p! by t / p. */
mercer_status monomials_weigh(mercer_context *context, Arena *arena, Wide *weights, Monomials *m) {
    for (int64_t t = m->lowest; t <= m->degree; t++)
        weights[t] = wide_root(weights[t]);
    double *powers;
    ALLOCATE(context, arena, powers, monomials_scratch_count(m));
    double *start = powers;
    double *next = powers + 1;
    for (int64_t t = 1; t <= m->degree + 1; t++) {
        double *end = next;
        for (int64_t j = 0, tail = end - start; t <= m->degree && j < m->width; j++) {
            int64_t rest = next_tail(m, tail, j, t);
            for (int64_t k = -tail; k < 0; k++)
                *next++ = k < -rest ? end[k] + 1 : 1;
            tail = rest;
        }
        for (; start < end; start++)
            *start = t == 1 ? 1 : sqrt((double)(t - 1) / *start);
    }
    m->roots = weights;
    m->factors = powers;
    return MERCER_OK;
}

/* log2 |x|, or 0 where |x|^degree is far from overflow and underflow anyway. */
static double log2_norm(const double *x, int64_t width, int64_t degree) {
    double largest = DBL_MIN;
    for (int64_t j = 0; j < width; j++)
        largest = fabs(x[j]) > largest ? fabs(x[j]) : largest;
    if (degree <= 16 && largest > 0x1p-16 && largest < 0x1p16)
        return 0;
    double squares = DBL_MIN;
    for (int64_t j = 0; j < width; j++)
        squares += (x[j] / largest) * (x[j] / largest);
    return isfinite(squares) ? fmax(log2(largest) + log2(squares) / 2, DBL_MIN_EXP) : 0;
}

/* Writes degree t from `end` on, with x multiplied by `scale`. Returns where it ends. */
static double *raise_degree(const Monomials *m, const double *x, double scale, int64_t t,
                            const double *start, double *end) {
    double *next = end;
    for (int64_t j = 0, tail = end - start; j < m->width; tail = next_tail(m, tail, j++, t)) {
        double variable = x[j] * scale;
#pragma omp simd
        for (int64_t k = 0; k < tail; k++)
            next[k] = variable * end[k - tail];
        next += tail;
    }
    return next;
}

/* Weighted, degree t has the norm |x|^t, which is kept apart as an exact power of two. */
void monomials_compute(const Monomials *m, const double *x, Wide envelope, double *scratch,
                       double *features) {
    double growth = m->roots ? log2_norm(x, m->width, m->degree) : 0;
    int64_t exponent = 0;
    double *start = scratch;
    double *end = scratch + 1;
    *start = 1;
    for (int64_t t = 0; t <= m->degree; t++) {
        if (t > 0) {
            int64_t step = (int64_t)(growth * (double)t) - exponent;
            double *next = raise_degree(m, x, shifted(1, -step), t, start, end);
            start = end;
            end = next;
            exponent += step;
        }
        int64_t count = end - start;
        for (int64_t k = 0; m->roots && k < count; k++)
            start[k] *= m->factors[start - scratch + k];
        if (t < m->lowest)
            continue;
        double scale = !m->roots ? 1
                                 : shifted(m->roots[t].fraction * envelope.fraction,
                                           m->roots[t].exponent + envelope.exponent + exponent);
        for (int64_t k = 0; k < count; k++)
            features[k] = scale * start[k];
        features += count;
    }
}

/* Makes all degrees, and then goes back through them, handing each monomial's pull to its factors.
 */
void monomials_pull_back(const Monomials *m, const double *x, Matrix pulls, double *scratch,
                         double *slopes) {
    int64_t all = monomials_scratch_count(m), skipped = all - pulls.columns;
    double *values = scratch, *owed = scratch + all;
    values[0] = 1;
    owed[0] = 0;
    for (int64_t t = 1; t <= m->degree; t++) {
        int64_t start = count_up_to(m->width, t - 1), end = count_up_to(m->width, t);
        raise_degree(m, x, 1, t, values + count_up_to(m->width, t - 2), values + start);
        double root = t < m->lowest ? 0 : shifted(m->roots[t].fraction, m->roots[t].exponent);
        for (int64_t k = start; k < end; k++) {
            values[k] *= m->factors[k];
            owed[k] = t < m->lowest ? 0 : root * matrix_get(pulls, 0, k - skipped);
        }
    }
    for (int64_t j = 0; j < m->width; j++)
        slopes[j] = 0;
    for (int64_t t = m->degree; t >= 1; t--) {
        int64_t start = count_up_to(m->width, t - 1), k = start;
        int64_t tail = start - count_up_to(m->width, t - 2);
        for (int64_t j = 0; j < m->width; tail = next_tail(m, tail, j++, t)) {
            for (int64_t parent = start - tail; parent < start; parent++, k++) {
                slopes[j] += owed[k] * m->factors[k] * values[parent];
                owed[parent] += owed[k] * m->factors[k] * x[j];
            }
        }
    }
}

/* Names the monomials of this degree in the variables from `first` on, after the prefix. */
static mercer_status name_degree(NameList *list, const Monomials *m, const char *const *variables,
                                 const char *prefix, int64_t first, int64_t degree) {
    const char *times = *prefix ? "*" : "";
    for (int64_t j = first; j < m->width; j++) {
        for (int64_t p = degree; p >= (j + 1 < m->width ? 1 : degree); p--) {
            const char *name;
            TRY(p == 1
                    ? name_format(list, &name, "%s%s%s", prefix, times, variables[j])
                    : name_format(list, &name, "%s%s%s^%" PRId64, prefix, times, variables[j], p));
            if (p == degree)
                *next_name(list) = name;
            else
                TRY(name_degree(list, m, variables, name, j + 1, degree - p));
        }
    }
    return MERCER_OK;
}

mercer_status monomials_name(NameList *list, const Monomials *m, const char *const *variables) {
    if (m->lowest == 0)
        *next_name(list) = CONSTANT_NAME;
    for (int64_t t = max_int64(m->lowest, 1); t <= m->degree; t++)
        TRY(name_degree(list, m, variables, "", 0, t));
    return MERCER_OK;
}
