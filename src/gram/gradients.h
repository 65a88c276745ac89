/* Derivatives of a weighted sum of kernel values, sum_ij W_ij K_ij, in one pass over K. The basis
 * is float64. */
#ifndef MERCER_GRAM_GRADIENTS_H
#define MERCER_GRAM_GRADIENTS_H

#include "gram/product.h"
#include "kernel/gradient.h"
#include "solve/cholesky.h"

/* With respect to the program's parameters, for K(y, y) on the basis's rows y, and a symmetric W
 * held in the panels of a Cholesky factor. The gradient lives in the arena. */
mercer_status basis_parameter_gradient(mercer_context *context, Arena *arena, const Basis *basis,
                                       Matrix y, const Cholesky *w, ProgramGradient *gradient);

/* With respect to the entries of x, for K(x, y): the host's `out` is shaped like x. W is a float64
 * device matrix with contiguous rows; a row stride of 0 repeats one row. Where a kernel has a cusp,
 * its slope counts as 0. A callback or a precomputed kernel is an error. */
mercer_status basis_input_gradient(mercer_context *context, const Basis *basis, Matrix x, Matrix w,
                                   Matrix out);

mercer_status program_check_differentiable(mercer_context *context, const Program *program);

#endif
