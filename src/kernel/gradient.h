/* Derivatives with respect to all that a program is made of. */
#ifndef MERCER_KERNEL_GRADIENT_H
#define MERCER_KERNEL_GRADIENT_H

#include "kernel/program.h"

/* The arrays are shaped like the leaf's, and NULL where the leaf's are. */
typedef struct LeafGradient {
    double a, b; /* each with everything else fixed, the scales included */
    double *log_scales, *log_periods, *mixing;
} LeafGradient;

typedef struct ProgramGradient {
    LeafGradient *leaves;
    double *factors; /* one for each instruction */
} ProgramGradient;

/* All zeros. */
mercer_status program_gradient_create(mercer_context *context, Arena *arena, const Program *program,
                                      ProgramGradient *gradient);

/* The chain rule, from the derivatives with respect to each point's coordinates in one leaf
 * (`slopes`, x.rows x depth, contiguous float64). These add to the leaf's gradient, and to the
 * derivatives with respect to the entries of x. A scale that all coordinates share is left out: its
 * derivative follows from the statistic, with no need for slopes. */
mercer_status leaf_add_parameter_gradient(mercer_context *context, const Leaf *leaf, Matrix x,
                                          Matrix slopes, LeafGradient *gradient);
mercer_status leaf_add_input_gradient(mercer_context *context, const Leaf *leaf, Matrix x,
                                      Matrix slopes, Matrix gradient);

#endif
