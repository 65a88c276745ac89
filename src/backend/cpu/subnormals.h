/* Narrow kernels underflow all the time, and many CPUs take a hundred cycles over a subnormal
 * number. Heavy loops therefore run with subnormals flushed to zero on their own thread. */
#ifndef MERCER_BACKEND_CPU_SUBNORMALS_H
#define MERCER_BACKEND_CPU_SUBNORMALS_H

#include <stdint.h>

typedef uint64_t FloatMode;

#ifdef __x86_64__
#include <pmmintrin.h>

static inline void float_mode_restore(FloatMode mode) {
    _mm_setcsr((unsigned)mode);
}

/* Returns the mode to restore. */
static inline FloatMode flush_subnormals(void) {
    FloatMode previous = _mm_getcsr();
    float_mode_restore(previous | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return previous;
}
#else
static inline void float_mode_restore(FloatMode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

static inline FloatMode flush_subnormals(void) {
    const FloatMode flush_to_zero = 1 << 24;
    FloatMode previous;
    __asm__ volatile("mrs %0, fpcr" : "=r"(previous));
    float_mode_restore(previous | flush_to_zero);
    return previous;
}
#endif

#endif
