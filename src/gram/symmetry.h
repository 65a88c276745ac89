/* The check that a given matrix can be a Gram matrix at all. */
#ifndef MERCER_GRAM_SYMMETRY_H
#define MERCER_GRAM_SYMMETRY_H

#include "base/matrix.h"

/* Fails unless the finite k is square, and symmetric to within the rounding of float32 arithmetic,
 * in which such a matrix is often made. The message names the worst entry. */
mercer_status check_symmetric(mercer_context *context, Matrix k);

#endif
