/* How a linear model turns columns into features: perhaps a standardisation, and then a map. */
#ifndef MERCER_MODEL_LINEAR_BASIS_H
#define MERCER_MODEL_LINEAR_BASIS_H

#include "gram/features/map.h"
#include "model/model.h"
#include "solve/least_squares/design.h"

#include <mercer/linear.h>

typedef struct LinearBasis {
    FeatureMap map;
    int64_t degree;           /* of the monomials: 1 for the columns, and 0 for any other map */
    Matrix means, deviations; /* without data, unless the columns are standardised */
    mercer_basis given;       /* for its callback */
} LinearBasis;

/* Checks the data, makes the basis in the model's arena, and records it but for the
 * standardisation. `given` may be NULL. With `tuned`, a penalty is to be chosen, and *scale may be
 * settled for it. */
mercer_status linear_basis_fit(mercer_context *context, mercer_model *model,
                               const mercer_basis *given, const mercer_dataset *data,
                               bool intercept, bool tuned, mercer_scaling *scale,
                               LinearBasis *basis);

/* Sets the basis's means and deviations from the data. Without `centred`, it only divides. */
mercer_status linear_basis_standardise(mercer_context *context, Arena *arena,
                                       const mercer_dataset *data, bool centred,
                                       LinearBasis *basis);

mercer_status linear_basis_open(mercer_context *context, mercer_model *model, LinearBasis *basis);

/* It refers to the basis. */
Design linear_basis_design(const LinearBasis *basis, Matrix x);

/* Each column of m holds f(centre) and the weights of the features. Rewrites it as the intercept
 * and the weights that give the same function of the columns in their own units. A NULL centre is
 * 0. */
mercer_status linear_basis_to_own_units(mercer_context *context, const LinearBasis *basis,
                                        const double *centre, Matrix m);

#endif
