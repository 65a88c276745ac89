/* The matrix `cov`, as a linear map of the coordinates. */
#ifndef MERCER_KERNEL_COVARIANCE_H
#define MERCER_KERNEL_COVARIANCE_H

#include "kernel/tree.h"

/* With cov = L L', writes L' for a prior and the inverse of L for a metric, to the zeroed row-major
 * `mixing`. Fails unless cov is symmetric and, for a prior, positive semi-definite, or for a
 * metric, positive definite. The verdict does not depend on the columns' units. */
mercer_status covariance_factor(mercer_context *context, const Parameter *cov, double *mixing);

#endif
