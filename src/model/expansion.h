/* A kernel expansion, f(x) = intercept + sum_i coefficient_i k(point_i, x) for each target: the
 * form of every kernel model's answer, as it is kept in the state and evaluated. */
#ifndef MERCER_MODEL_EXPANSION_H
#define MERCER_MODEL_EXPANSION_H

#include "kernel/program.h"
#include "model/model.h"

#include <mercer/kernel_ridge.h>

/* The choices of a mercer_scaling, for a table of options. */
extern const char *const SCALING_NAMES[];

typedef struct Expansion {
    const Program *program;
    Matrix points; /* the training rows as the kernel sees them */
    Matrix coefficients, intercepts;
} Expansion;

/* Scales the data, resolves the kernel on it, and adds the expansion to the model's state with
 * coefficients and intercepts of 0, for the fit to fill in. The arena holds what only the fit
 * needs. */
mercer_status expansion_begin(mercer_context *context, Arena *arena, mercer_model *model,
                              const mercer_kernel *kernel, const mercer_dataset *data,
                              mercer_scaling scaling, Expansion *expansion);

/* For a ModelKind. */
mercer_status expansion_open(mercer_context *context, mercer_model *model, mercer_scaling scaling);
mercer_status expansion_predict(mercer_context *context, const mercer_model *model, Matrix x,
                                Matrix out);

#endif
