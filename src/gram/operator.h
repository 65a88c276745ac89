/* K(x, x) as an operator for the solvers. */
#ifndef MERCER_GRAM_OPERATOR_H
#define MERCER_GRAM_OPERATOR_H

#include "gram/product.h"
#include "solve/operator.h"

/* The operator lives in the arena, and refers to the program and to x. It computes K whenever it is
 * needed, unless that costs more than keeping it and there is memory to spare. */
mercer_status gram_operator(mercer_context *context, Arena *arena, const Program *program, Matrix x,
                            Operator *k);

/* The same, always kept: for many products with a K that is small enough to stay in the cache. */
mercer_status gram_operator_kept(mercer_context *context, Arena *arena, const Program *program,
                                 Matrix x, Operator *k);

/* The same, for a caller that needs K only once or twice: it is never kept, and no stage of
 * progress begins. Also gives the float64 basis of x. */
mercer_status gram_operator_computed(mercer_context *context, Arena *arena, const Program *program,
                                     Matrix x, Operator *k, const Basis **basis);

/* The same for a square host matrix, of which the lower triangle counts. */
mercer_status matrix_operator(mercer_context *context, Arena *arena, Matrix k, Operator *a);

#endif
