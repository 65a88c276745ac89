/* What least squares, ridge, Bayesian regression and primal kernel ridge share: the answer of
 * solve/least_squares/problem.h, as it is kept in the state and evaluated. */
#ifndef MERCER_MODEL_LINEAR_LINEAR_H
#define MERCER_MODEL_LINEAR_LINEAR_H

#include "model/linear/basis.h"
#include "solve/least_squares/problem.h"
#include "solve/least_squares/small.h"

typedef struct LinearModel {
    LinearBasis basis;
    Matrix centre, theta;
    Matrix factor, shrinkage, row_space, noises, lambdas; /* each without data if it is absent */
} LinearModel;

/* Starts a model for a fit, with a LinearModel for its predictor. Does not check x's values. The
 * caller destroys *model, also if this fails. */
mercer_status linear_begin(mercer_context *context, const ModelKind *kind,
                           const mercer_dataset *data, mercer_model **model);

static inline LinearModel *linear_of(const mercer_model *model) {
    return (LinearModel *)model->predictor;
}

/* Checks a lambda, or a list that stands in its place, and gives one for each target: or NULL, for
 * a lambda of NaN. */
mercer_status lambdas_per_target(mercer_context *context, Arena *arena, double lambda,
                                 const double *list, int64_t targets, const double **lambdas);

/* Records "theta", "feature_means", the form and solver, and a note if digits were lost. */
mercer_status linear_record_solution(mercer_context *context, mercer_model *model,
                                     const Estimate *estimate);

/* The rest of a linear model. With `noises`, one for each target, it has error bars; with
 * `keep_factor`, the factor is kept even if it has none. */
mercer_status linear_record(mercer_context *context, Arena *arena, mercer_model *model,
                            const Estimate *estimate, const double *noises, bool keep_factor);

/* Reports one number for each target: as a list, unless they are all equal. */
mercer_status report_per_target(mercer_context *context, mercer_model *model, const char *key,
                                const double *values);

/* Validates what linear_record_solution wrote, for a basis that is open. */
mercer_status linear_open_solution(mercer_context *context, mercer_model *model,
                                   LinearModel *linear);

mercer_status linear_predict(mercer_context *context, const LinearModel *linear, Matrix x,
                             Matrix out);

mercer_status linear_hold_out(mercer_context *context, Arena *arena, const mercer_model *model,
                              const mercer_dataset *data, HeldOut *out);

#endif
