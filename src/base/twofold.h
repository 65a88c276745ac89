/* Numbers of twice float64's precision, as unevaluated sums (Knuth; Dekker 1971). These rest on the
 * compiler fusing and reordering nothing, and are exact for magnitudes within about 1e+-290. */
#ifndef MERCER_BASE_TWOFOLD_H
#define MERCER_BASE_TWOFOLD_H

#include <math.h>

typedef struct Twofold {
    double high, low;
} Twofold;

static inline Twofold exact_sum(double a, double b) {
    double sum = a + b, b_taken = sum - a;
    return (Twofold){sum, (a - (sum - b_taken)) + (b - b_taken)};
}

/* Two numbers of 26 bits each, whose products are exact. */
static inline Twofold split_in_halves(double a) {
    double scaled = (0x1p27 + 1) * a, high = scaled - (scaled - a);
    return (Twofold){high, a - high};
}

static inline Twofold exact_product(double a, double b) {
    double product = a * b;
#ifdef FP_FAST_FMA
    return (Twofold){product, fma(a, b, -product)};
#else
    Twofold p = split_in_halves(a), q = split_in_halves(b);
    return (Twofold){product, (((p.high * q.high - product) + p.high * q.low) + p.low * q.high) +
                                  p.low * q.low};
#endif
}

/* The low part is left to grow, which long sums can afford (Ogita, Rump and Oishi 2005). */
static inline Twofold twofold_add(Twofold a, Twofold b) {
    Twofold sum = exact_sum(a.high, b.high);
    return (Twofold){sum.high, sum.low + (a.low + b.low)};
}

static inline Twofold twofold_multiply(Twofold a, Twofold b) {
    Twofold product = exact_product(a.high, b.high);
    return (Twofold){product.high, product.low + (a.high * b.low + a.low * b.high)};
}

static inline double twofold_round(Twofold a) {
    return a.high + a.low;
}

#endif
