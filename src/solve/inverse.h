/* The inverse of A, from its Cholesky factor. Both report progress within the current span. */
#ifndef MERCER_SOLVE_INVERSE_H
#define MERCER_SOLVE_INVERSE_H

#include "solve/cholesky.h"

/* Overwrites the panels with those of scale inverse(A), in 2n^3/3 flops and one spare panel. The
 * square at the top of each panel is filled whole. */
mercer_status cholesky_invert(mercer_context *context, Cholesky *factor, double scale);

/* The diagonal of inverse(A), on the host, in n^3/3 flops. */
mercer_status cholesky_inverse_diagonal(mercer_context *context, const Cholesky *factor,
                                        double *diagonal);

#endif
