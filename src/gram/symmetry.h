/* What single entries and pairs tell about whether a given matrix can be a Gram matrix. */
#ifndef MERCER_GRAM_SYMMETRY_H
#define MERCER_GRAM_SYMMETRY_H

#include "base/matrix.h"

#include <math.h>

/* How far an entry K_ij may lie from its true value: the sum of three parts. */
typedef struct Rounding {
    double absolute;
    double relative;   /* times |K_ij|, as for a number written with few digits */
    double arithmetic; /* times sqrt(K_ii K_jj), as for a dot product */
} Rounding;

/* An entry on or below the diagonal that breaks a rule, if `excess` is above 0. */
typedef struct Breach {
    int64_t row, column;
    double excess;
} Breach;

typedef struct PairSurvey {
    Breach asymmetry; /* of K_ij = K_ji */
    Breach minor;     /* of |K_ij| <= sqrt(K_ii K_jj) */
    double norm;      /* Frobenius's, once the diagonal is scaled to 1 */
} PairSurvey;

/* The most that a diagonal entry can be, before it was rounded to `entry`. */
static inline double rounding_ceiling(Rounding rounding, double entry) {
    return entry + rounding.absolute + (rounding.relative + rounding.arithmetic) * fabs(entry);
}

/* Finds the worst breaches that rounding does not explain, in a finite square matrix. */
mercer_status survey_pairs(mercer_context *context, Matrix k, Rounding rounding,
                           PairSurvey *survey);

/* Fails unless the matrix is square. */
mercer_status check_square(mercer_context *context, Matrix k);

/* Leaves "not symmetric", with the two entries, as the context's message. */
void describe_asymmetry(mercer_context *context, Matrix k, Breach asymmetry);

/* Fails unless the finite k is square, and symmetric to within the rounding of float32 arithmetic,
 * in which such a matrix is often made. The message names the worst entry. */
mercer_status check_symmetric(mercer_context *context, Matrix k);

#endif
