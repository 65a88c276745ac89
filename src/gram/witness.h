/* Directions in which a matrix is negative. */
#ifndef MERCER_GRAM_WITNESS_H
#define MERCER_GRAM_WITNESS_H

#include "gram/symmetry.h"

typedef struct Witness {
    double *weights;  /* c: one for each row, of length 1 together. NULL if there is no witness */
    double value;     /* c' K c */
    double tolerance; /* the most that rounding can have taken from it */
} Witness;

/* Weighs a direction over the first `count` rows. If it refutes K by a wider margin than *best
 * does, it takes that one's place, in the arena. Where K has been rounded, so may the direction's
 * largest entries alone, which gather less of the rounding. */
mercer_status witness_offer(mercer_context *context, Arena *arena, Matrix k, Rounding rounding,
                            const double *direction, int64_t count, Witness *best);

/* The same for the best direction within the two rows of a breached minor. */
mercer_status witness_offer_pair(mercer_context *context, Arena *arena, Matrix k, Rounding rounding,
                                 Breach minor, Witness *best);

#endif
