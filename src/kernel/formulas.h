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

/* The same for sparse points. These terms are exactly 0 if e or f is, and a distance is what the
 * norms have left: |e - f| = |e| + |f| - 2 |median(e, f, 0)|, and for chi-squared
 * (e - f)^2 / (e + f) = e + f - 4 e f / (e + f). */
INLINE Vector overlap_step(Statistic statistic, Vector sum, Vector e, Vector f) {
    Vector zero = vector_all(0);
    switch (statistic) {
    case STATISTIC_L1:
        return sum +
               vector_abs(vector_min(vector_max(f, vector_min(e, zero)), vector_max(e, zero)));
    case STATISTIC_CHI2:
        return vector_fma(vector_min(e, f),
                          vector_max(e, f) / vector_max(e + f, vector_all(REAL_MIN)), sum);
    default:
        return vector_fma(e, f, sum);
    }
}

INLINE Real overlap_weight(Statistic statistic) {
    return statistic == STATISTIC_L1 ? 2 : statistic == STATISTIC_CHI2 ? 4 : 1;
}

/* A point's norm is half its weighted overlap with itself. */
INLINE Vector overlap_finish(Statistic statistic, Vector sum, Vector norms) {
    if (statistic == STATISTIC_L1 || statistic == STATISTIC_CHI2)
        return statistic_finish(STATISTIC_SQUARED, overlap_weight(statistic) * sum, norms);
    return statistic_finish(statistic, sum, norms);
}

/* The derivative of a pair's statistic s with respect to one coordinate e of its first point. */
INLINE Vector statistic_slope(Statistic statistic, Vector e, Vector f, Vector s, Vector norms) {
    Vector zero = vector_all(0);
    switch (statistic) {
    case STATISTIC_SQUARED:
        return e - f;
    case STATISTIC_L1:
        return vector_if_positive(e - f, zero + 1, vector_if_positive(f - e, zero - 1, zero));
    case STATISTIC_CHI2: {
        Vector ratio = (e - f) / vector_max(e + f, vector_all(REAL_MIN));
        return ratio * (2 - ratio);
    }
    case STATISTIC_TANIMOTO:
        return vector_if_positive(norms, (f * (1 + s) - 2 * e * s) * (1 + s) / (2 * norms), zero);
    default:
        return f;
    }
}

/* Multiplying all coordinates by t multiplies a statistic by t to this power. */
INLINE Real statistic_degree(Statistic statistic) {
    return statistic == STATISTIC_DOT || statistic == STATISTIC_SQUARED ? 2
           : statistic == STATISTIC_L1 || statistic == STATISTIC_CHI2   ? 1
                                                                        : 0;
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

/* A profile's derivatives with respect to the statistic and to the constants a and b. */
typedef struct Slopes {
    Vector s, a, b;
} Slopes;

/* Of a function of a s + b with the given derivative. */
INLINE Slopes affine_slopes(Vector derivative, Vector s, Real a) {
    return (Slopes){a * derivative, s * derivative, derivative};
}

INLINE Slopes profile_slopes(Profile profile, Vector s, Real a, Real b, double c) {
    Vector zero = vector_all(0);
    Vector k = profile_value(profile, s, a, b, c);
    Vector r = vector_sqrt(s);
    switch (profile) {
    case PROFILE_IDENTITY:
        return (Slopes){zero + 1, zero, zero};
    case PROFILE_AFFINE:
        return affine_slopes(zero + 1, s, a);
    case PROFILE_WHOLE_POWER:
    case PROFILE_POWER:
        return affine_slopes(c == 0 ? zero : (Real)c * profile_value(profile, s, a, b, c - 1), s,
                             a);
    case PROFILE_TANH:
        return affine_slopes(1 - k * k, s, a);
    case PROFILE_COSINE:
        return (Slopes){(Real)(2 * M_PI) * a * vector_cos_turns(s + (Real)0.25),
                        vector_cos_turns(s), zero};
    case PROFILE_HALVING:
        return (Slopes){(Real)-M_LN2 * k, zero, zero};
    case PROFILE_DECAY:
        return (Slopes){-a * k, -s * k, zero};
    case PROFILE_MATERN12:
        return (Slopes){vector_if_positive(r, k / (-2 * r), zero), zero, zero};
    case PROFILE_MATERN32:
        return (Slopes){decay(r, 1) * (Real)-0.5, zero, zero};
    case PROFILE_MATERN52:
        return (Slopes){(1 + r) * decay(r, 1) * ((Real)-1 / 6), zero, zero};
    case PROFILE_RATIONAL:
        return (Slopes){-a * k / (1 + s), (Real)-M_LN2 * vector_log2_1p(s) * k, zero};
    }
    return (Slopes){zero, zero, zero};
}

/* For a back end to compile a loop for each profile. */
/* clang-format off */
#define EACH_PROFILE(DO) \
    DO(PROFILE_IDENTITY) DO(PROFILE_AFFINE) DO(PROFILE_WHOLE_POWER) DO(PROFILE_POWER) \
    DO(PROFILE_TANH) DO(PROFILE_COSINE) DO(PROFILE_HALVING) DO(PROFILE_DECAY) \
    DO(PROFILE_MATERN12) DO(PROFILE_MATERN32) DO(PROFILE_MATERN52) DO(PROFILE_RATIONAL)
/* clang-format on */

#endif
