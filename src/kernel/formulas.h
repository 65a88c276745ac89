/* Every kernel's arithmetic, written once for all back ends.
 *
 * The back end that includes this file first defines the types Real and Vector (one or more Reals),
 * the qualifier INLINE, and the vector_ functions used below. */
#ifndef MERCER_KERNEL_FORMULAS_H
#define MERCER_KERNEL_FORMULAS_H

#include "kernel/program.h"

#include <math.h>

/* Adds one coordinate's term to a statistic. A squared distance is summed as a dot product. */
INLINE Vector statistic_step(Statistic statistic, Vector sum, Vector e, Vector f) {
    switch (statistic) {
    case STATISTIC_L1:
        return sum + vector_abs(e - f);
    case STATISTIC_CHI2:
        return vector_fma(e - f, (e - f) / vector_max(e + f, vector_all(REAL_MIN)), sum);
    default:
        return vector_fma(e, f, sum);
    }
}

/* Completes a statistic from its sum, with norms = (|e|^2 + |f|^2) / 2. */
INLINE Vector statistic_finish(Statistic statistic, Vector sum, Vector norms) {
    switch (statistic) {
    case STATISTIC_SQUARED:
        return vector_max(norms - sum, vector_all(0));
    case STATISTIC_TANIMOTO:
        return vector_if_positive(norms, sum / (norms + norms - sum), vector_all(1));
    default:
        return sum;
    }
}

INLINE Vector decay(Vector s, Real rate) {
    return vector_exp2(s * (Real)(-M_LOG2E * rate));
}

INLINE Vector whole_power(Vector base, int64_t exponent) {
    Vector power = exponent & 1 ? base : vector_all(1);
    while (exponent >>= 1) {
        base *= base;
        if (exponent & 1)
            power *= base;
    }
    return power;
}

INLINE Vector real_power(Vector base, Real exponent) {
    Vector power = vector_exp2(vector_min(exponent * vector_log2(base), vector_all(REAL_MAX_EXP)));
    /* The square root adds nothing, but for a NaN if the base is negative or infinite. */
    return vector_if_positive(base, power, vector_all(0)) + 0 * vector_sqrt(base);
}

/* The profiles of program.h. A distance s is finite and not negative. */
INLINE Vector profile_value(Profile profile, Vector s, Real a, Real b, double c) {
    Vector affine = vector_fma(vector_all(a), s, vector_all(b));
    switch (profile) {
    case PROFILE_IDENTITY:
        return s;
    case PROFILE_AFFINE:
        return affine;
    case PROFILE_WHOLE_POWER:
        return whole_power(affine, (int64_t)c);
    case PROFILE_POWER:
        return real_power(affine, (Real)c);
    case PROFILE_TANH:
        return vector_tanh(affine) + 0 * s; /* an overflowed s has no meaningful sign */
    case PROFILE_COSINE:
        return a * vector_cos_turns(s);
    case PROFILE_HALVING:
        return vector_exp2(-s);
    case PROFILE_DECAY:
        return decay(s, a);
    case PROFILE_MATERN12:
        return decay(vector_sqrt(s), 1);
    case PROFILE_MATERN32:
        return (1 + vector_sqrt(s)) * decay(vector_sqrt(s), 1);
    case PROFILE_MATERN52:
        return vector_fma(s, vector_all((Real)1 / 3), 1 + vector_sqrt(s)) *
               decay(vector_sqrt(s), 1);
    case PROFILE_RATIONAL:
        return vector_exp2(-a * vector_log2_1p(s));
    }
    return s;
}

#endif
