/* A Gaussian process's training rows: their noise, which of them are equal, and their merger. */
#include "base/groups.h"
#include "model/gp/gp.h"
#include "model/repeats.h"
#include "solve/columns.h"

#include <math.h>

mercer_status gp_record_rows(mercer_context *context, const mercer_dataset *data,
                             const double *row_noise, const State *state) {
    int64_t n = data->x.rows;
    for (int64_t i = 0; row_noise && i < n; i++)
        if (!(row_noise[i] >= 0 && isfinite(row_noise[i])))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the noise of row %" PRId64
                        " (counting from 0) is %g, but a variance must be finite and not negative",
                        i, row_noise[i]);
    matrix_copy(data->y, last_rows(state, "observations", n));
    double *noise = last_rows(state, "row_noise", n).data;
    double *weights = last_rows(state, "row_weights", n).data;
    double *groups = last_rows(state, "groups", n).data;
    for (int64_t i = 0; i < n; i++) {
        noise[i] = row_noise ? row_noise[i] : 0;
        weights[i] = data->weights ? data->weights[i] : 1;
        groups[i] = weights[i] > 0 ? 0 : -1;
    }
    return MERCER_OK;
}

/* Rows are equal if they are so in all columns that the kernel or the mean reads. */
static mercer_status group_rows_of(mercer_context *context, Arena *arena, const Program *program,
                                   mercer_gp_mean mean, Matrix x, double *labels) {
    int64_t *indices;
    ALLOCATE(context, arena, indices, x.rows);
    Selection kept = {indices, 0};
    for (int64_t i = 0; i < x.rows; i++)
        if (labels[i] >= 0)
            indices[kept.count++] = i;
    Selection rows = kept.count < x.rows ? kept : select_all(x.rows);
    Selection columns = select_all(x.columns);
    if (program_uses(program, STATISTIC_STORED))
        columns = rows;
    else if (mean != MERCER_MEAN_LINEAR)
        TRY(find_used_columns(context, arena, program, x.columns, &columns));
    TRY(matrix_gather(context, arena, x, rows, columns, &x));
    Groups groups;
    TRY(groups_find(context, arena, x, NULL, &groups));
    for (int64_t k = 0; k < kept.count; k++)
        labels[indices[k]] = (double)groups.labels[k];
    return MERCER_OK;
}

mercer_status gp_group_rows(mercer_context *context, const Program *program, mercer_gp_mean mean,
                            Matrix x, Matrix groups) {
    Arena arena = {0};
    return arena_finish(&arena, group_rows_of(context, &arena, program, mean, x, groups.data));
}

mercer_status gp_trend(mercer_context *context, Arena *arena, mercer_gp_mean mean, Matrix centres,
                       Matrix x, Matrix *trend) {
    int64_t terms = mean == MERCER_MEAN_ZERO ? 0 : 1 + centres.columns;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, terms, trend));
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t k = 0; k < terms; k++)
            matrix_set(*trend, i, k,
                       k ? matrix_get(x, i, k - 1) - matrix_get(centres, 0, k - 1) : 1);
    return MERCER_OK;
}

/* Precisions are taken relative to the greatest in a set, so that a noise of 0 needs no case of its
 * own: such rows count 1 each, and the others 0. A running mean of equal targets is exact. */
static void average(const Gp *gp, Merged *merged, double *totals) {
    const double *noises = gp->noises.data;
    int64_t t = merged->y.columns;
    matrix_fill(merged->y, 0);
    for (int64_t set = 0; set < merged->y.rows; set++)
        merged->noise[set] = INFINITY;
    for (int64_t i = 0, set; i < gp->groups.rows; i++)
        if ((set = gp_group(gp, i)) >= 0)
            merged->noise[set] = fmin(merged->noise[set], noises[i]);
    for (int64_t i = 0; i < gp->groups.rows; i++) {
        int64_t set = gp_group(gp, i);
        double precision = set < 0 ? 0 : noises[i] > 0 ? merged->noise[set] / noises[i] : 1;
        if (precision == 0)
            continue;
        totals[set] += precision;
        double *mean = matrix_address(merged->y, set, 0);
        for (int64_t j = 0; j < t; j++)
            mean[j] += precision / totals[set] * (gp_target(gp, i, j) - mean[j]);
    }
    merged->least_noise = INFINITY;
    for (int64_t set = 0; set < merged->y.rows; set++) {
        merged->noise[set] /= totals[set];
        merged->least_noise = fmin(merged->least_noise, merged->noise[set]);
        merged->greatest_noise = fmax(merged->greatest_noise, merged->noise[set]);
    }
}

/* The density of a set's targets is that of their mean, times one that the function has no part in.
 */
static void measure_scatter(const Gp *gp, Merged *merged) {
    for (int64_t i = 0; i < gp->groups.rows; i++) {
        int64_t set = gp_group(gp, i);
        if (set < 0)
            continue;
        double noise = matrix_get(gp->noises, i, 0);
        for (int64_t j = 0; j < merged->y.columns; j++) {
            double gap = gp_target(gp, i, j) - matrix_get(merged->y, set, j);
            merged->scatter[j] += noise > 0 ? gap * gap / noise : 0;
            merged->contradictory |= noise == 0 && gap != 0;
        }
        bool first = selected(gp->expansion.rows, set) == i;
        double own = noise > 0 ? log(2 * M_PI * noise) : 0;
        double shared = first && merged->noise[set] > 0 ? log(2 * M_PI * merged->noise[set]) : 0;
        merged->log_normaliser += (shared - own) / 2;
        merged->measurements += (noise > 0) + (first && merged->noise[set] == 0);
    }
}

mercer_status gp_merge(mercer_context *context, Arena *arena, Gp *gp) {
    const OpenExpansion *expansion = &gp->expansion;
    int64_t n = expansion->rows.count, t = gp->observations.columns, row, column;
    Merged *merged = &gp->merged;
    double *totals;
    *merged = (Merged){0};
    ALLOCATE(context, arena, merged->offsets, t);
    ALLOCATE(context, arena, merged->scatter, t);
    ALLOCATE(context, arena, merged->noise, n);
    ALLOCATE(context, arena, totals, n);
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, t, &merged->y));
    /* A fitted mean takes up any offset, and one of the targets keeps the most digits. */
    for (int64_t j = 0; j < t; j++)
        merged->offsets[j] = gp->mean == MERCER_MEAN_ZERO
                                 ? matrix_get(gp->target_means, 0, j)
                                 : matrix_get(gp->observations, selected(expansion->rows, 0), j);
    average(gp, merged, totals);
    if (matrix_find_nonfinite(merged->y, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the scaled targets overflow");
    measure_scatter(gp, merged);
    return gp_trend(context, arena, gp->mean, expansion->centres, expansion->points,
                    &merged->trend);
}
