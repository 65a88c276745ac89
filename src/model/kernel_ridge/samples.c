#include "model/kernel_ridge/samples.h"

#include "base/random.h"
#include "gram/operator.h"
#include "model/folds.h"

#include <math.h>

static mercer_status standardise_targets(mercer_context *context, Arena *arena, Population *p) {
    WeightedRows *rows = &p->repeats.all;
    int64_t t = rows->y.columns, row, column;
    double *means, *units;
    ALLOCATE(context, arena, means, t);
    ALLOCATE(context, arena, units, t);
    TRY(mercer_context_check_memory(context, 2.0 * sizeof(double) * (double)(rows->y.rows * t),
                                    "validation"));
    matrix_column_moments(rows->y, rows->weights, means, units);
    for (int64_t j = 0; j < t; j++)
        units[j] = units[j] > 0 ? units[j] : means[j] != 0 ? fabs(means[j]) : 1;
    TRY(matrix_duplicate(context, arena, rows->y, &rows->y));
    double *y = rows->y.data;
    for (int64_t i = 0; i < rows->y.rows; i++)
        for (int64_t j = 0; j < t; j++)
            y[i * t + j] = (y[i * t + j] - (p->intercept ? means[j] : 0)) / units[j];
    p->units = units;
    if (matrix_find_nonfinite(rows->y, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the targets overflow");
    return MERCER_OK;
}

static mercer_status merge_within_groups(mercer_context *context, Arena *arena, Matrix seen,
                                         Population *p) {
    Groups *sets = &p->repeats.sets;
    int64_t *keys;
    ALLOCATE(context, arena, keys, seen.rows);
    TRY(groups_find(context, arena, seen, NULL, sets));
    for (int64_t i = 0; i < seen.rows; i++)
        keys[i] = p->labels[i] * sets->count + sets->labels[i];
    TRY(groups_of_labels(context, arena, seen.rows, keys, sets));
    p->size = sets->count;
    return repeats_collapse(context, arena, &p->repeats);
}

static int64_t first_row(const Population *p, int64_t set) {
    return selected(group_rows(&p->repeats.sets, set), 0);
}

/* Even the smallest sample needs a second group. */
static mercer_status shuffle(mercer_context *context, Arena *arena, Population *p) {
    Random random = random_stream(context, RANDOM_SAMPLE_ROWS, 0);
    TRY(random_subset(context, arena, &random, p->size, p->size, &p->order));
    int64_t k = 1;
    while (p->labels[first_row(p, p->order[k])] == p->labels[first_row(p, p->order[0])])
        k++;
    int64_t other = p->order[k];
    p->order[k] = p->order[1];
    p->order[1] = other;
    return MERCER_OK;
}

mercer_status population_make(mercer_context *context, Arena *arena, const WeightedRows *rows,
                              Matrix seen, const int64_t *labels, Population *population) {
    population->repeats = (Repeats){.all = *rows};
    population->labels = labels;
    TRY(standardise_targets(context, arena, population));
    TRY(merge_within_groups(context, arena, seen, population));
    return shuffle(context, arena, population);
}

static mercer_status choose_rows(mercer_context *context, Arena *arena, const Population *p,
                                 int64_t size, Sample *sample) {
    int64_t *labels, *firsts;
    double *weights;
    ALLOCATE(context, arena, labels, size);
    ALLOCATE(context, arena, firsts, size);
    ALLOCATE(context, arena, weights, size);
    ALLOCATE(context, arena, sample->sets, size);
    for (int64_t k = 0; k < size; k++)
        labels[k] = p->labels[first_row(p, p->order[k])];
    Groups groups;
    TRY(groups_of_labels(context, arena, size, labels, &groups));
    for (int64_t k = 0; k < size; k++) {
        sample->sets[k] = p->order[groups.members[k]];
        firsts[k] = first_row(p, sample->sets[k]);
        weights[k] = p->repeats.merged.weights[sample->sets[k]];
        sample->weight += weights[k];
    }
    sample->problem = (HoldoutProblem){.weights = weights,
                                       .intercept = p->intercept,
                                       .group_count = groups.count,
                                       .starts = groups.starts};
    Matrix x = p->repeats.all.x;
    Selection rows = {firsts, size};
    return matrix_gather(context, arena, x, rows, p->precomputed ? rows : select_all(x.columns),
                         &sample->x);
}

static void measure_scatter(const Population *p, Sample *sample) {
    const WeightedRows *all = &p->repeats.all;
    for (int64_t k = 0; k < sample->x.rows; k++) {
        Selection rows = group_rows(&p->repeats.sets, sample->sets[k]);
        sample->rows += rows.count;
        for (int64_t m = 0; rows.count > 1 && m < rows.count; m++) {
            int64_t i = selected(rows, m);
            for (int64_t j = 0; j < sample->targets.count; j++) {
                double gap = matrix_get(all->y, i, selected(sample->targets, j)) -
                             matrix_get(sample->problem.y, k, j);
                sample->scatter[j] += (all->weights ? all->weights[i] : 1) * gap * gap;
            }
        }
    }
}

mercer_status sample_draw(mercer_context *context, Arena *arena, const Population *population,
                          int64_t size, int64_t most_targets, Sample *sample) {
    Matrix y = population->repeats.merged.y;
    int64_t count = min_int64(y.columns, most_targets), *targets;
    ALLOCATE(context, arena, targets, count);
    for (int64_t j = 0; j < count; j++)
        targets[j] = j * y.columns / count;
    *sample = (Sample){.targets = {targets, count}};
    ALLOCATE(context, arena, sample->scatter, count);
    TRY(choose_rows(context, arena, population, size, sample));
    TRY(matrix_gather(context, arena, y, (Selection){sample->sets, size}, sample->targets,
                      &sample->problem.y));
    measure_scatter(population, sample);
    return MERCER_OK;
}

mercer_status sample_hold_out(mercer_context *context, Arena *arena, const Sample *sample,
                              const Program *program, int64_t lambda_count, Holdout **holdout) {
    Operator *k;
    const Basis *basis;
    ALLOCATE(context, arena, k, 1);
    TRY(gram_operator_computed(context, arena, program, sample->x, k, &basis));
    HoldoutProblem problem = sample->problem;
    problem.k = k;
    problem.semidefinite = program->known_mercer;
    return holdout_begin(context, arena, &problem, lambda_count, holdout);
}

mercer_status sample_errors(mercer_context *context, const Sample *sample, Holdout *holdout,
                            double lambda, double *errors) {
    Matrix residuals;
    TRY(holdout_residuals(context, holdout, lambda, &residuals));
    for (int64_t j = 0; j < sample->targets.count; j++)
        errors[j] = residuals.data ? sample->scatter[j] / sample->weight : INFINITY;
    for (int64_t i = 0; i < residuals.rows; i++) {
        const double *row = matrix_address(residuals, i, 0);
        double share = sample->problem.weights[i] / sample->weight;
        for (int64_t j = 0; j < residuals.columns; j++)
            errors[j] += share * row[j] * row[j];
    }
    return MERCER_OK;
}
