/* Starting values for parameters that an expression leaves open. */
#ifndef MERCER_KERNEL_START_H
#define MERCER_KERNEL_START_H

#include "kernel/kernel.h"
#include "kernel/tree.h"

typedef struct Survey {
    const KernelData *data;
    double *means, *deviations; /* of every column, measured when first needed */
    double *spacings;
} Survey;

/* Fills in the means and deviations. */
mercer_status survey_measure(mercer_context *context, Arena *arena, Survey *survey);

/* Fills in the spacings: about the usual gap between a column's neighbouring values, erring on the
 * small side, and infinite if there is none. */
mercer_status survey_measure_spacings(mercer_context *context, Arena *arena, Survey *survey);

/* Sorts the values, overwrites them, and returns the median gap between those that differ. */
double median_gap(double *values, int64_t count);

double column_span(const KernelData *data, int64_t column);

/* Writes a start for each of the parameter's values, whatever they hold now. Starts follow the
 * data's units, and a constant column does not affect those of the others. */
mercer_status start_values(mercer_context *context, Arena *arena, Survey *survey, const Term *term,
                           const Parameter *parameter, double *starts);

#endif
