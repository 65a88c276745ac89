/* Monomials by rising total degree, and within a degree in dictionary order: a^2, a*b, b^2.
 *
 * With weights c_t they are the features of a power series, by the multinomial theorem:
 *
 *     sum_t c_t (x . z)^t = sum_p psi_p(x) psi_p(z),   psi_p(x) = sqrt(c_|p| |p|! / p!) x^p. */
#ifndef MERCER_GRAM_FEATURES_MONOMIALS_H
#define MERCER_GRAM_FEATURES_MONOMIALS_H

#include "gram/features/names.h"

/* fraction 2^exponent. A feature's factors overflow long before it does. */
typedef struct Wide {
    double fraction;
    int64_t exponent;
} Wide;

static const Wide WIDE_ONE = {1, 0};

/* a factor / divisor, for finite numbers. */
Wide wide_scaled(Wide a, double factor, double divisor);

typedef struct Monomials {
    int64_t width; /* the number of variables */
    int64_t lowest, degree;

    /* Set by monomials_weigh. Without them the monomials are plain. */
    const Wide *roots;     /* sqrt(c_t) */
    const double *factors; /* what takes each weight from that of the monomial it is made from */
} Monomials;

/* These stop at INT64_MAX. */
int64_t monomials_count(const Monomials *m);
int64_t monomials_scratch_count(const Monomials *m);

/* Takes over c_0, ..., c_degree. */
mercer_status monomials_weigh(mercer_context *context, Arena *arena, Wide *weights, Monomials *m);

/* Writes the monomials of x; weighted ones are also multiplied by the envelope. */
void monomials_compute(const Monomials *m, const double *x, Wide envelope, double *scratch,
                       double *features);

/* Writes the derivative of pulls . (the weighted monomials) with respect to x. `pulls` is one row,
 * and the scratch is twice that of monomials_compute. */
void monomials_pull_back(const Monomials *m, const double *x, Matrix pulls, double *scratch,
                         double *slopes);

mercer_status monomials_name(NameList *list, const Monomials *m, const char *const *variables);

#endif
