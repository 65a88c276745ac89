#include "model/repeats.h"

#include "model/model.h"

#include <math.h>

/* Coefficients this many times the size of the fitted function leave it nine digits. */
static const double MOST_CANCELLATION = 1e7;

enum {
    SCREENED_COLUMNS = 32
};

mercer_status find_used_columns(mercer_context *context, Arena *arena, const Program *program,
                                int64_t width, Selection *columns) {
    *columns = select_all(width);
    for (int i = 0; i < program->leaf_count; i++)
        if (!program->leaves[i].columns && program->leaves[i].column_count == width)
            return MERCER_OK;
    int64_t *indices;
    ALLOCATE(context, arena, indices, width);
    for (const Leaf *leaf = program->leaves; leaf < program->leaves + program->leaf_count; leaf++)
        for (int64_t k = 0; k < leaf->column_count; k++)
            indices[leaf_column(leaf, k)] = true;
    *columns = (Selection){indices, 0};
    for (int64_t j = 0; j < width; j++)
        if (indices[j])
            indices[columns->count++] = j;
    if (columns->count == width)
        *columns = select_all(width);
    return MERCER_OK;
}

/* A few evenly spaced columns usually show that wide rows all differ, far sooner than all would. */
static mercer_status find_sets(mercer_context *context, Arena *arena, Matrix x, Groups *sets) {
    int64_t step = matrix_is_sparse(x) ? 1 : 1 + x.columns / SCREENED_COLUMNS;
    Matrix few = x;
    few.columns = divide_up(x.columns, step);
    few.column_stride *= step;
    TRY(groups_find(context, arena, few, NULL, sets));
    return step > 1 && sets->repeats > 0 ? groups_find(context, arena, x, NULL, sets) : MERCER_OK;
}

static double weight_of(const WeightedRows *rows, int64_t i) {
    return rows->weights ? rows->weights[i] : 1;
}

mercer_status repeats_collapse(mercer_context *context, Arena *arena, Repeats *repeats) {
    const WeightedRows *all = &repeats->all;
    int64_t count = repeats->sets.count;
    int64_t t = all->y.columns;
    int64_t *kept;
    double *totals, *means;
    ALLOCATE(context, arena, kept, count);
    ALLOCATE(context, arena, totals, count);
    ALLOCATE(context, arena, means, count * t);
    for (int64_t set = 0; set < count; set++)
        kept[set] = selected(all->kept, selected(group_rows(&repeats->sets, set), 0));
    for (int64_t i = 0; i < all->y.rows; i++) {
        int64_t set = repeats->sets.labels[i];
        totals[set] += weight_of(all, i);
        double part = weight_of(all, i) / totals[set];
        for (int64_t j = 0; j < t; j++)
            means[set * t + j] += part * (matrix_get(all->y, i, j) - means[set * t + j]);
    }
    repeats->merged = (WeightedRows){
        .kept = {kept, count}, .y = mercer_matrix_float64(means, count, t), .weights = totals};
    return MERCER_OK;
}

static mercer_status merge(mercer_context *context, Arena *arena, Repeats *repeats) {
    int64_t *firsts;
    ALLOCATE(context, arena, firsts, repeats->sets.count);
    for (int64_t set = 0; set < repeats->sets.count; set++)
        firsts[set] = selected(group_rows(&repeats->sets, set), 0);
    TRY(repeats_collapse(context, arena, repeats));
    return matrix_gather(context, arena, repeats->all.x, (Selection){firsts, repeats->sets.count},
                         select_all(repeats->all.x.columns), &repeats->merged.x);
}

mercer_status repeats_columns(mercer_context *context, Arena *arena, const Program *program,
                              Matrix *x) {
    if (program_uses(program, STATISTIC_STORED))
        return MERCER_OK;
    Selection columns;
    TRY(find_used_columns(context, arena, program, x->columns, &columns));
    return matrix_gather(context, arena, *x, select_all(x->rows), columns, x);
}

mercer_status repeats_merge(mercer_context *context, Arena *arena, const Program *program,
                            WeightedRows *rows, Repeats *repeats) {
    *repeats = (Repeats){.all = *rows, .merged = *rows};
    if (program_uses(program, STATISTIC_STORED))
        return MERCER_OK;
    Matrix seen = rows->x;
    TRY(repeats_columns(context, arena, program, &seen));
    TRY(find_sets(context, arena, seen, &repeats->sets));
    if (repeats->sets.repeats > 0)
        TRY(merge(context, arena, repeats));
    *rows = repeats->merged;
    return MERCER_OK;
}

/* Returns false if a second term was left out. The first row keeps what the others leave, so that
 * the set's sum survives rounding. */
static bool share(const Repeats *repeats, int64_t set, double diagonal, int64_t target,
                  double lambda, Matrix coefficients) {
    const WeightedRows *all = &repeats->all;
    const WeightedRows *merged = &repeats->merged;
    Selection rows = group_rows(&repeats->sets, set);
    double heaviest = 0;
    for (int64_t k = 1; k < rows.count; k++)
        heaviest = fmax(heaviest, weight_of(all, selected(rows, k)));
    bool tells = lambda * MOST_CANCELLATION > heaviest * fabs(diagonal);

    double alpha = matrix_get(coefficients, selected(merged->kept, set), target);
    double left = alpha;
    bool whole = true;
    for (int64_t k = 1; k < rows.count; k++) {
        int64_t i = selected(rows, k);
        double gap = matrix_get(all->y, i, target) - matrix_get(merged->y, set, target);
        double own =
            weight_of(all, i) * (alpha / merged->weights[set] + (tells ? gap / lambda : 0));
        matrix_set(coefficients, selected(all->kept, i), target, own);
        left -= own;
        whole &= tells || gap == 0;
    }
    matrix_set(coefficients, selected(merged->kept, set), target, left);
    return whole;
}

mercer_status repeats_share(mercer_context *context, mercer_model *model, const Repeats *repeats,
                            const double *diagonal, double lambda, const double *target_lambdas,
                            Matrix coefficients) {
    if (repeats->sets.repeats == 0)
        return MERCER_OK;
    bool whole = true;
    for (int64_t set = 0; set < repeats->sets.count; set++)
        for (int64_t j = 0; j < coefficients.columns; j++)
            whole &= share(repeats, set, diagonal[set], j,
                           target_lambdas ? target_lambdas[j] : lambda, coefficients);
    if (whole)
        return MERCER_OK;
    return model_add_note(context, model,
                          "Repeated rows with different targets make K + lambda I singular or "
                          "nearly so (%" PRId64 " of %" PRId64
                          " rows are distinct): each set is fitted as one row at its mean target, "
                          "and shares that row's coefficient by weight.",
                          repeats->merged.y.rows, repeats->all.y.rows);
}
