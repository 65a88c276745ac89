/* exp2, log2, tanh and cos on vectors, within 4 units in the last place (float32 tanh: 16). They
 * are inline because a call would cost more than the rest of a kernel value. The polynomials are
 * minimax fits.
 */
#ifndef MERCER_BACKEND_CPU_ELEMENTARY_H
#define MERCER_BACKEND_CPU_ELEMENTARY_H

#include "backend/cpu/simd.h"

#include <math.h>

/* (2^f - 1) / f on [-1/2, 1/2], and log2((1 + z) / (1 - z)) / z in powers of z^2 on |z| < 0.172. */
#if REAL_BITS == 64
static const Real EXP2_SERIES[] = {
    0.6931471805599453,     0.24022650695910097,   0.055504108664821236,  0.009618129107607065,
    0.001333355814653169,   0.000154035304414815,  1.525273370115269e-05, 1.3215442723789385e-06,
    1.0178121327090158e-07, 7.072561780381749e-09, 4.4455328267299275e-10};
static const Real LOG2_SERIES[] = {2.8853900817779268,  0.9617966939259899,  0.5770780163454436,
                                   0.4121985858571145,  0.32059853328091786, 0.2623344368165256,
                                   0.22091092853089447, 0.21368058421001415};
#else
static const Real EXP2_SERIES[] = {0.693147027F, 0.240222545F, 0.0555067272F, 0.00967093869F,
                                   0.00132817037F};
static const Real LOG2_SERIES[] = {2.88539008F, 0.96179885F, 0.576714064F, 0.431744588F};
#endif

INLINE Vector horner(Vector x, const Real *series, int terms) {
    Vector sum = vector_all(series[terms - 1]);
    UNROLL for (int k = terms - 2; k >= 0; k--) {
        sum = vector_fma(sum, x, vector_all(series[k]));
    }
    return sum;
}

#define POLYNOMIAL(x, series) horner(x, series, (int)(sizeof(series) / sizeof(Real)))

/* For x from minus infinity to REAL_MAX_EXP. Exactly 1 at 0. */
INLINE Vector vector_exp2(Vector x) {
#ifdef HAS_TABLE_LOOKUP
    /* 2^(k / 16) from a table in registers leaves |f| <= 1/32, and a polynomial half as long. */
    static const Real POWERS[16] = {1.0,
                                    1.0442737824274138,
                                    1.0905077326652577,
                                    1.1387886347566916,
                                    1.189207115002721,
                                    1.241857812073484,
                                    1.2968395546510096,
                                    1.3542555469368927,
                                    1.4142135623730951,
                                    1.4768261459394993,
                                    1.5422108254079407,
                                    1.6104903319492543,
                                    1.681792830507429,
                                    1.7562521603732995,
                                    1.8340080864093424,
                                    1.9152065613971474};
    static const Real SERIES[] = {0.6931471805599467,   0.24022650695910103,
                                  0.05550410865263314,  0.009618129105903032,
                                  0.001333381477034427, 0.00015403802068144398};
    Vector power;
    Vector f = vector_split_sixteenths(x, POWERS, &power);
    return vector_scale(vector_fma(power * f, POLYNOMIAL(f, SERIES), power), x - f);
#else
    Vector exponent;
    Vector f = vector_split(x, &exponent);
    return vector_scale(vector_fma(f, POLYNOMIAL(f, EXP2_SERIES), vector_all(1)), exponent);
#endif
}

/* (e^2x - 1) / (e^2x + 1), with the numerator formed so that it keeps its digits near 0. */
INLINE Vector vector_tanh(Vector x) {
    x = vector_min(vector_max(x, vector_all(-20)), vector_all(20));
    Vector exponent;
    Vector f = vector_split(x * (Real)(2 * M_LOG2E), &exponent);
    Vector power = vector_scale(vector_all(1), exponent);
    Vector numerator = vector_fma(power, f * POLYNOMIAL(f, EXP2_SERIES), power - 1);
    return numerator / (numerator + 2);
}

/* log2(x + tail) for a positive normal x, and a tail that was lost in rounding x. */
INLINE Vector log2_with_tail(Vector x, Vector tail) {
    /* x = 2^n m, with m within a factor of sqrt(2) of 1. */
    VectorBits one = (VectorBits)vector_all(1);
    VectorBits offset = one - (VectorBits)vector_all((Real)M_SQRT1_2);
    VectorBits field = ((VectorBits)x + offset) >> REAL_FRACTION_BITS;
    Vector n = (Vector)((VectorBits)vector_all(ROUNDER - (REAL_MAX_EXP - 1)) + field) - ROUNDER;
    VectorBits shift = one - (field << REAL_FRACTION_BITS);
    Vector m = (Vector)((VectorBits)x + shift);

    Vector excess = vector_fma(tail, (Vector)(one + shift), m - 1);
    Vector z = excess / (excess + 2);
    return vector_fma(z, POLYNOMIAL(z * z, LOG2_SERIES), n);
}

/* For x from REAL_MIN to REAL_MAX / 4. */
INLINE Vector vector_log2(Vector x) {
    return log2_with_tail(x, vector_all(0));
}

/* log2(1 + x), for x from 0 to REAL_MAX / 4. */
INLINE Vector vector_log2_1p(Vector x) {
    Vector sum = 1 + x;
    return log2_with_tail(sum, x - (sum - 1));
}

/* cos(2 pi turns), within 4 roundings of 1, for |turns| < 2^20 in float32 and 2^49 in float64. */
INLINE Vector vector_cos_turns(Vector turns) {
    /* sin(2 pi u) / u in powers of u^2, on |u| <= 1/4. */
#if REAL_BITS == 64
    static const Real SERIES[] = {6.283185307179586,  -41.341702240399755, 81.60524927607362,
                                  -76.70585975282526, 42.0586939254498,    -15.094641676838727,
                                  3.819928107856774,  -0.7177339263358502, 0.10089749177809029};
#else
    static const Real SERIES[] = {6.28318528F, -41.3416807F, 81.6024851F, -76.5813961F,
                                  39.7616143F};
#endif
    Vector u = (Real)0.25 - vector_abs(turns - ((turns + ROUNDER) - ROUNDER));
    return u * POLYNOMIAL(u * u, SERIES);
}

#endif
