/* A kernel expansion, f(x) = intercept + sum_i coefficient_i k(point_i, x) for each target: the
 * form of every kernel model's answer, as it is kept in the state and evaluated. The intercept may
 * come with a linear term, (x - centres) slopes. */
#ifndef MERCER_MODEL_EXPANSION_H
#define MERCER_MODEL_EXPANSION_H

#include "base/selection.h"
#include "gram/product.h"
#include "kernel/kernel.h"
#include "model/model.h"

#include <mercer/kernel_ridge.h>

/* The choices of a mercer_scaling, for a table of options. */
extern const char *const SCALING_NAMES[];

/* Replaces x by a copy in the arena, with each column less its mean and over its deviation. */
mercer_status standardise_rows(mercer_context *context, Arena *arena, Matrix means,
                               Matrix deviations, Matrix *x);

/* Whether each omitted length is one per column. */
bool scales_each_column(mercer_scaling scaling, Matrix x);

typedef struct Expansion {
    const Program *program;
    Matrix points; /* the training rows as the kernel sees them */
    Matrix coefficients, intercepts;
} Expansion;

/* A fit scales the data, may tune the kernel on what it then sees, and adds the resolved kernel to
 * the model's state with coefficients and intercepts of 0, to be filled in. The arena holds what
 * only the fit needs. */
mercer_status expansion_add_points(mercer_context *context, Arena *arena, mercer_model *model,
                                   const mercer_kernel *kernel, const mercer_dataset *data,
                                   mercer_scaling scaling, KernelData *seen);
mercer_status expansion_add_kernel(mercer_context *context, Arena *arena, mercer_model *model,
                                   const mercer_kernel *kernel, const KernelData *seen,
                                   Expansion *expansion);

/* Between those two, for dense columns that were not standardised: moves the origin of those that
 * lie far from it to their mean, in what the kernel sees now and later. */
mercer_status expansion_centre_far_columns(mercer_context *context, Arena *arena, State *state,
                                           KernelData *seen);

/* Likewise, to a given centre for each column. */
mercer_status expansion_centre(mercer_context *context, Arena *arena, State *state, double *centres,
                               KernelData *seen);

/* The first two, for a model that stores its own choice of points and coefficients. */
mercer_status expansion_scale(mercer_context *context, Arena *arena, State *state,
                              const mercer_kernel *kernel, const mercer_dataset *data,
                              mercer_scaling scaling, KernelData *seen);
mercer_status expansion_set_kernel(mercer_context *context, Arena *arena, mercer_model *model,
                                   const mercer_kernel *kernel, const KernelData *seen,
                                   const Program **lowered);

/* An expansion that is ready to be evaluated. */
typedef struct OpenExpansion {
    Program program;
    bool precomputed;
    Selection rows; /* the training rows that take part */
    Matrix points;  /* those, as the kernel sees them; without data if it is precomputed */
    Basis basis;
    Matrix coefficients, intercepts;
    Matrix means, deviations; /* without data, unless columns are standardised */
    Matrix centres, slopes;   /* without data, unless there is a linear term */
} OpenExpansion;

/* Validates the state's expansion. `rows` may be NULL for all that have a coefficient. */
mercer_status expansion_read(mercer_context *context, mercer_model *model, mercer_scaling scaling,
                             const Selection *rows, OpenExpansion *expansion);

/* Its two steps that do not concern coefficients: reading the points, and making some a basis. */
mercer_status expansion_read_points(mercer_context *context, mercer_model *model,
                                    mercer_scaling scaling, OpenExpansion *expansion);
mercer_status expansion_prepare(mercer_context *context, mercer_model *model, Selection rows,
                                OpenExpansion *expansion);

/* Replaces new rows x by what the basis is to see of them. */
mercer_status expansion_view(mercer_context *context, Arena *arena, const OpenExpansion *expansion,
                             Matrix *x);

/* out = sums + the intercept and the linear term, for a view x. `sums` may be `out`. */
mercer_status expansion_add_mean(mercer_context *context, const OpenExpansion *expansion, Matrix x,
                                 Matrix sums, Matrix out);

/* Turns derivatives (m x dt) with respect to a view into those with respect to the raw rows. */
void expansion_unscale_gradient(const OpenExpansion *expansion, Matrix gradient);

/* The columns of a gradient (m x dt) that belong to one of t targets. */
static inline Matrix target_columns(Matrix gradient, int64_t target, int64_t targets) {
    Matrix part = matrix_columns(gradient, target, gradient.columns / targets);
    part.column_stride *= targets;
    return part;
}

/* For a ModelKind. They need only a predictor that begins with an OpenExpansion. */
mercer_status expansion_predict(mercer_context *context, const mercer_model *model, Matrix x,
                                Matrix out);
mercer_status expansion_gradient(mercer_context *context, const mercer_model *model, Matrix x,
                                 Matrix out);

#endif
