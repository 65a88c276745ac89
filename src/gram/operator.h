/* K(x, x) as an operator for the solvers. */
#ifndef MERCER_GRAM_OPERATOR_H
#define MERCER_GRAM_OPERATOR_H

#include "gram/product.h"
#include "solve/operator.h"

/* The operator lives in the arena, and refers to the program and to x. It computes K whenever it is
 * needed, unless that costs more than keeping it and there is memory to spare. */
mercer_status gram_operator(mercer_context *context, Arena *arena, const Program *program, Matrix x,
                            Operator *k);

/* The same, for a caller that needs K only once or twice: it is never kept, and no stage of
 * progress begins. Also gives the float64 basis of x. */
mercer_status gram_operator_computed(mercer_context *context, Arena *arena, const Program *program,
                                     Matrix x, Operator *k, const Basis **basis);

/* Looks for a negative eigenvalue beyond rounding, on evenly spaced rows: all of them up to 512,
 * and an eighth of a large set. Finding none proves nothing about the others. */
mercer_status gram_sample_indefinite(mercer_context *context, const Program *program, Matrix x,
                                     bool *indefinite);

#endif
