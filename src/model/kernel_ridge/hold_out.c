/* Held-out predictions of kernel ridge regression at fixed settings, in closed form. */
#include "model/kernel_ridge/tuning.h"

/* A merged row's prediction is its mean target less its residual, and all its rows share it. */
static void write_target(const Population *population, const Sample *sample, Matrix y,
                         Matrix residuals, int64_t j, double lambda, const Spread *out) {
    for (int64_t k = 0; k < residuals.rows; k++) {
        Selection rows = group_rows(&population->repeats.sets, sample->sets[k]);
        double predicted = matrix_get(sample->problem.y, k, j) - matrix_get(residuals, k, j);
        for (int64_t m = 0; m < rows.count; m++) {
            int64_t i = selected(rows, m);
            double miss = matrix_get(population->repeats.all.y, i, j) - predicted;
            matrix_set(out->mean, i, j, matrix_get(y, i, j) - population->units[j] * miss);
            if (sample->problem.variances)
                matrix_set(out->function_variance, i, j,
                           sample->problem.variances[k] - lambda / sample->problem.weights[k]);
        }
    }
}

mercer_status ridge_hold_out(mercer_context *context, Arena *arena, const OpenExpansion *expansion,
                             const mercer_dataset *data, bool intercept, Matrix lambdas,
                             HeldOut *out) {
    WeightedRows rows = {select_all(data->x.rows), data->x, data->y, data->weights};
    if (!expansion->precomputed)
        TRY(expansion_view(context, arena, expansion, &rows.x));
    out->optimistic = expansion->means.data;
    Population population = {.intercept = intercept, .precomputed = expansion->precomputed};
    Sample sample;
    Groups alike;
    Holdout *holdout;
    int64_t t = data->y.columns;
    TRY(population_make(context, arena, &rows, rows.x, data->groups, &population));
    TRY(sample_draw(context, arena, &population, population.size, t, &sample));
    TRY(groups_find(context, arena, matrix_transposed(lambdas), NULL, &alike));
    if (out->spread.function_variance.data)
        ALLOCATE(context, arena, sample.problem.variances, population.size);
    TRY(progress_begin(context, "validating"));
    TRY(progress_span(context, 0, 0));
    TRY(sample_hold_out(context, arena, &sample, &expansion->program, alike.count, &holdout));
    out->found = true;
    for (int64_t g = 0; g < alike.count && out->found; g++) {
        Selection targets = group_rows(&alike, g);
        Matrix residuals;
        double lambda = matrix_get(lambdas, 0, selected(targets, 0)),
               share = 1 / (double)alike.count;
        TRY(progress_span(context, (double)g * share, (double)(g + 1) * share));
        TRY(holdout_residuals(context, holdout, lambda, &residuals));
        out->found = residuals.data;
        for (int64_t k = 0; k < targets.count; k++)
            write_target(&population, &sample, data->y, residuals, selected(targets, k), lambda,
                         &out->spread);
    }
    return progress_end(context);
}
