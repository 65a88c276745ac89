/* Choosing lambda for a kernel with far fewer features than rows. Their own spectrum serves all
 * rows at once, and keeps the digits that K loses when columns differ much in size. Every row then
 * has little leverage, so generalised cross-validation is close to leaving one out. */
#include "model/kernel_ridge/tuning.h"
#include "model/linear/linear.h"

#include <math.h>

enum {
    ROWS_PER_FEATURE = 4
};

static bool suits(const RidgeTuning *tuning, const RidgeOutcome *outcome,
                  const mercer_kernel *kernel, const Program *program) {
    const RidgeSearch *search = outcome->searches;
    int64_t distinct = outcome->rows - outcome->units.groups.repeats;
    return !tuning->listed && !tuning->data->groups && search->candidates.free.count == 0 &&
           (tuning->data->y.columns == 1 || search->per_target) && program->known_mercer &&
           kernel_has_finite_rank(kernel) &&
           exact_dimension(kernel, tuning->seen->x.columns) <= distinct / ROWS_PER_FEATURE;
}

mercer_status ridge_tune_in_primal(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                                   const Program *program, const Population *population,
                                   RidgeOutcome *outcome) {
    const Candidates *c = &outcome->searches->candidates;
    const mercer_kernel *kernel;
    TRY(free_parameters_kernel(context, arena, &c->free, c->base, &kernel));
    if (!suits(tuning, outcome, kernel, program))
        return MERCER_OK;
    Sample all;
    LinearBasis basis = {0};
    int64_t t = tuning->data->y.columns;
    TRY(sample_draw(context, arena, population, population->size, t, &all));
    TRY(feature_map_exact(context, arena, kernel, all.x.columns, &basis.map));

    /* With a mean weight of 1 the rows that count are the distinct ones, as in leaving one out. */
    double n = (double)all.x.rows, unit = all.weight / n, *weights, *lambdas;
    ALLOCATE(context, arena, weights, all.x.rows);
    ALLOCATE(context, arena, lambdas, t);
    for (int64_t i = 0; i < all.x.rows; i++)
        weights[i] = all.problem.weights[i] / unit;
    LeastSquares problem = {linear_basis_design(&basis, all.x), all.problem.y, weights,
                            population->intercept, .choose = choose_by_validation};
    Estimate estimate;
    TRY(least_squares_solve(context, arena, &problem, &estimate));

    ALLOCATE(context, arena, outcome->choices, 1);
    outcome->choices->rows = all.rows;
    outcome->generalised = true;
    for (int64_t j = 0; j < t; j++) {
        const TargetFit *fit = &estimate.targets[j];
        double error =
            fit->residual_squares / n / pow(1 - fit->freedom / n, 2) + all.scatter[j] / all.weight;
        outcome->choices->best.error += error / (double)t;
        outcome->choices->best.rmse += population->units[j] * sqrt(error) / (double)t;
        lambdas[j] = fit->lambda * unit;
    }
    tuning->options->lambda = lambdas[0];
    tuning->options->target_lambdas = t > 1 ? lambdas : NULL;
    return MERCER_OK;
}
