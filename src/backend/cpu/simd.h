/* The vector type of the variant being compiled, and the few operations that GNU vector extensions
 * lack. All that differs between instruction sets is in this file.
 *
 * The build defines REAL_BITS (32 or 64) and sets the compiler's target. */
#ifndef MERCER_BACKEND_CPU_SIMD_H
#define MERCER_BACKEND_CPU_SIMD_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

#if REAL_BITS == 64
typedef double Real;
typedef uint64_t RealBits;
#define BY_PRECISION(float64, float32) float64
#else
typedef float Real;
typedef uint32_t RealBits;
#define BY_PRECISION(float64, float32) float32
#endif

#define REAL_MIN BY_PRECISION(DBL_MIN, FLT_MIN)
#define REAL_MAX BY_PRECISION(DBL_MAX, FLT_MAX)
#define REAL_MAX_EXP BY_PRECISION(DBL_MAX_EXP, FLT_MAX_EXP)
#define REAL_FRACTION_BITS (BY_PRECISION(DBL_MANT_DIG, FLT_MANT_DIG) - 1)

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define X86(name) BY_PRECISION(_mm512_##name##_pd, _mm512_##name##_ps)
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define X86(name) BY_PRECISION(_mm256_##name##_pd, _mm256_##name##_ps)
#elif defined(__x86_64__)
#include <emmintrin.h>
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#define X86(name) BY_PRECISION(_mm_##name##_pd, _mm_##name##_ps)
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#define NEON(name) BY_PRECISION(name##_f64, name##_f32)
#else
#error "Mercer runs on x86-64 and 64-bit Arm"
#endif

typedef Real Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef RealBits VectorBits __attribute__((vector_size(VECTOR_BYTES)));

#define LANES ((int64_t)(VECTOR_BYTES / sizeof(Real)))

/* A register of float64, whatever the variant's precision. */
typedef double Wide __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t WideBits __attribute__((vector_size(VECTOR_BYTES)));

#define WIDE_LANES ((int64_t)(VECTOR_BYTES / sizeof(double)))

/* Rounds a vector's worth of float64 values: one register of them, or two. */
INLINE Vector vector_narrow(const Wide *wide) {
#if REAL_BITS == 64
    return wide[0];
#elif defined(NEON)
    return vcvt_high_f32_f64(vcvt_f32_f64(wide[0]), wide[1]);
#elif VECTOR_BYTES == 64
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(wide[0])),
                              _mm512_cvtpd_ps(wide[1]), 1);
#elif VECTOR_BYTES == 32
    return _mm256_set_m128(_mm256_cvtpd_ps(wide[1]), _mm256_cvtpd_ps(wide[0]));
#else
    return _mm_movelh_ps(_mm_cvtpd_ps(wide[0]), _mm_cvtpd_ps(wide[1]));
#endif
}

INLINE Vector vector_all(Real value) {
    return value - (Vector){0};
}

INLINE Vector vector_load(const Real *source) {
    Vector v;
    memcpy(&v, source, sizeof v);
    return v;
}

INLINE void vector_store(Real *destination, Vector v) {
    memcpy(destination, &v, sizeof v);
}

INLINE Vector vector_abs(Vector v) {
    return (Vector)((VectorBits)v & ((RealBits)-1 >> 1));
}

INLINE Vector vector_if_positive(Vector test, Vector then, Vector otherwise) {
    VectorBits positive = (VectorBits)(test > 0);
    return (Vector)((positive & (VectorBits)then) | (~positive & (VectorBits)otherwise));
}

/* a b + c, fused where the instruction set can. */
INLINE Vector vector_fma(Vector a, Vector b, Vector c) {
#if defined(NEON)
    return NEON(vfmaq)(c, a, b);
#elif VECTOR_BYTES > 16
    return X86(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE Vector vector_min(Vector a, Vector b) {
#ifdef NEON
    return NEON(vminq)(a, b);
#else
    return X86(min)(a, b);
#endif
}

INLINE Vector vector_max(Vector a, Vector b) {
#ifdef NEON
    return NEON(vmaxq)(a, b);
#else
    return X86(max)(a, b);
#endif
}

INLINE Vector vector_sqrt(Vector v) {
#ifdef NEON
    return NEON(vsqrtq)(v);
#else
    return X86(sqrt)(v);
#endif
}

INLINE bool vector_any_less(Vector a, Vector b) {
#if defined(NEON)
    return vmaxvq_u32((uint32x4_t)(a < b)) != 0;
#elif VECTOR_BYTES == 64
    return BY_PRECISION(_mm512_cmp_pd_mask, _mm512_cmp_ps_mask)(a, b, _CMP_LT_OQ) != 0;
#else
    return X86(movemask)((Vector)(a < b)) != 0;
#endif
}

INLINE Real vector_sum(Vector v) {
#if VECTOR_BYTES == 64
    return X86(reduce_add)(v);
#else
    UNROLL for (int64_t half = LANES / 2; half > 0; half /= 2) {
        UNROLL for (int64_t lane = 0; lane < half; lane++) {
            v[lane] += v[lane + half];
        }
    }
    return v[0];
#endif
}

INLINE Real vector_largest(Vector v) {
#if VECTOR_BYTES == 64
    return X86(reduce_max)(v);
#else
    UNROLL for (int64_t half = LANES / 2; half > 0; half /= 2) {
        UNROLL for (int64_t lane = 0; lane < half; lane++) {
            v[lane] = v[lane] > v[lane + half] ? v[lane] : v[lane + half];
        }
    }
    return v[0];
#endif
}

/* Adding this to a small number rounds it to a whole one, and leaves in the sum's low bits the
 * exponent field of 2 to that power. */
#define ROUNDER ((Real)((RealBits)3 << (REAL_FRACTION_BITS - 1)) + (REAL_MAX_EXP - 1))

/* Returns f in [-1/2, 1/2] with x = f + n for a whole n, and sets *exponent to n in the form that
 * vector_scale takes. x may be minus infinity, but not above REAL_MAX_EXP. */
INLINE Vector vector_split(Vector x, Vector *exponent) {
#if VECTOR_BYTES == 64
    Vector fraction = X86(reduce)(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    *exponent = x - fraction;
    return fraction;
#else
    x = vector_max(x, vector_all(1 - REAL_MAX_EXP));
    *exponent = x + ROUNDER;
    return x - (*exponent - ROUNDER);
#endif
}

/* v 2^n, where a result below the normal range may come out as 0. */
INLINE Vector vector_scale(Vector v, Vector exponent) {
#if VECTOR_BYTES == 64
    return X86(scalef)(v, exponent);
#else
    return v * (Vector)((VectorBits)exponent << REAL_FRACTION_BITS);
#endif
}

#if VECTOR_BYTES == 64 && REAL_BITS == 64
#define HAS_TABLE_LOOKUP

/* Returns f in [-1/32, 1/32] with x = f + k / 16 + n, and sets *entry to table[k]. vector_scale
 * takes x - f for n, as it rounds down. */
INLINE Vector vector_split_sixteenths(Vector x, const Real table[16], Vector *entry) {
    *entry =
        _mm512_permutex2var_pd(vector_load(table), (__m512i)(x + 0x3p47), vector_load(table + 8));
    return _mm512_reduce_pd(x, 4 << 4 | _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
#endif

#endif
