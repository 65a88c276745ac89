/* The curvature of the evidence, from products with K instead of further factorisations. */
#ifndef MERCER_GRAM_INFORMATION_H
#define MERCER_GRAM_INFORMATION_H

#include "gram/evidence.h"

/* Sets evidence->information, in the arena, from its likelihood and the factor of A. */
mercer_status information_evaluate(mercer_context *context, Arena *arena,
                                   const EvidenceProblem *problem, const Cholesky *factor,
                                   Evidence *evidence);

#endif
