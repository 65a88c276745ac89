/* Whether a matrix is positive semi-definite, to within the rounding of its entries.
 *
 * With its diagonal scaled to 1, so that small entries count as much as large ones, the matrix is
 * shifted by what rounding can take from an eigenvalue, and given to Cholesky. Success is the
 * verdict. A failure yields a direction c, and only c' K c itself can refute. */
#ifndef MERCER_GRAM_VERDICT_H
#define MERCER_GRAM_VERDICT_H

#include "gram/witness.h"
#include "kernel/program.h"

#include <mercer/check.h>

typedef struct Finding {
    mercer_verdict verdict;
    Breach asymmetry; /* if there is one, there is no witness */
    Witness witness;
} Finding;

/* What a computation in this precision may leave in an entry, as Rounding's `arithmetic`. */
double arithmetic_rounding(Precision precision);

/* float32 if the matrix is, or if it holds fractions and float32 could have made every entry. */
Precision precision_of_entries(Matrix k);

/* k is finite, square and not empty. The arena holds the witness. */
mercer_status judge_matrix(mercer_context *context, Arena *arena, Matrix k, Rounding rounding,
                           Finding *finding);

/* Looks for a negative eigenvalue beyond rounding, on evenly spaced rows: all of them up to 512,
 * and an eighth of a large set. Finding none proves nothing about the others. */
mercer_status gram_sample_indefinite(mercer_context *context, const Program *program, Matrix x,
                                     bool *indefinite);

/* The same on all rows, in n^3/3 flops and 12n^2 bytes. */
mercer_status gram_indefinite(mercer_context *context, const Program *program, Matrix x,
                              bool *indefinite);

#endif
