/* Starting values for parameters that an expression leaves open. */
#ifndef MERCER_KERNEL_START_H
#define MERCER_KERNEL_START_H

#include "kernel/kernel.h"
#include "kernel/tree.h"

typedef struct Survey {
    const KernelData *data;
    double *means, *deviations; /* of every column, measured when first needed */
} Survey;

/* Writes a start for each of the parameter's values, whatever they hold now. Starts follow the
 * data's units, and a constant column does not affect those of the others. */
mercer_status start_values(mercer_context *context, Arena *arena, Survey *survey, const Term *term,
                           const Parameter *parameter, double *starts);

#endif
