/* Least squares with w >= 0, by Lawson and Hanson's (1974) active set. Plane rotations keep the
 * free columns triangular, so a column enters or leaves at the cost of one sweep of the matrix. */
#include "solve/least_squares/methods.h"

#include <string.h>

enum {
    ENTRIES_PER_COLUMN = 30 /* the method ends long before each column has entered this often */
};

typedef struct ActiveSet {
    Matrix m;            /* [A b], rotated, with A's columns of norm 1 */
    int64_t *free, size; /* the free columns, in the triangle's order */
    double *w, *trial;   /* for each of those */
    double *slopes, *tails;
    double tolerance;
} ActiveSet;

/* Zeroes the entry below (row, column). */
static void rotate(Matrix m, int64_t row, int64_t column) {
    double *upper = entry(m, row, 0), *lower = entry(m, row + 1, 0);
    if (lower[column] == 0)
        return;
    double length = hypot(upper[column], lower[column]);
    double c = upper[column] / length, s = lower[column] / length;
#pragma omp simd
    for (int64_t j = 0; j < m.columns; j++) {
        double kept = c * upper[j] + s * lower[j];
        lower[j] = c * lower[j] - s * upper[j];
        upper[j] = kept;
    }
    lower[column] = 0;
}

/* The column that would cut the residual most with a positive weight, or -1. */
static int64_t best_column(const ActiveSet *set) {
    int64_t width = set->m.columns - 1, best = -1;
    memset(set->slopes, 0, (size_t)width * sizeof(double));
    memset(set->tails, 0, (size_t)width * sizeof(double));
    for (int64_t i = set->size; i < set->m.rows; i++) {
        const double *row = entry(set->m, i, 0);
#pragma omp simd
        for (int64_t j = 0; j < width; j++) {
            set->slopes[j] += row[j] * row[width];
            set->tails[j] += row[j] * row[j];
        }
    }
    double most = set->tolerance;
    for (int64_t j = 0; j < width; j++) {
        double tail = sqrt(set->tails[j]);
        if (tail > set->tolerance && set->slopes[j] > most * tail) {
            most = set->slopes[j] / tail;
            best = j;
        }
    }
    return best;
}

static void solve_free(const ActiveSet *set) {
    for (int64_t i = set->size - 1; i >= 0; i--) {
        const double *row = entry(set->m, i, 0);
        double rest = row[set->m.columns - 1];
        for (int64_t k = i + 1; k < set->size; k++)
            rest -= row[set->free[k]] * set->trial[k];
        set->trial[i] = rest / row[set->free[i]];
    }
}

/* Moves w towards the free columns' own fit. If a weight reaches 0 first, binds it and says so. */
static bool move_until_bound(ActiveSet *set) {
    solve_free(set);
    double fraction = 1;
    int64_t bound = -1;
    for (int64_t k = 0; k < set->size; k++) {
        if (set->trial[k] < 0 && set->w[k] <= fraction * (set->w[k] - set->trial[k])) {
            fraction = set->w[k] / (set->w[k] - set->trial[k]);
            bound = k;
        }
    }
    for (int64_t k = 0; k < set->size; k++)
        set->w[k] = fmax(0, (1 - fraction) * set->w[k] + fraction * set->trial[k]);
    if (bound < 0)
        return false;
    set->size--;
    for (int64_t k = bound; k < set->size; k++) {
        set->free[k] = set->free[k + 1];
        set->w[k] = set->w[k + 1];
        rotate(set->m, k, set->free[k]);
    }
    return true;
}

static mercer_status search(mercer_context *context, ActiveSet *set) {
    int64_t width = set->m.columns - 1;
    for (int64_t count = 0, column; (column = best_column(set)) >= 0; count++) {
        if (count > ENTRIES_PER_COLUMN * width)
            return FAIL(context, MERCER_NUMERICAL_ERROR, "the non-negative fit did not converge");
        TRY(progress_report(context, (double)set->size / (double)width));
        for (int64_t i = set->m.rows - 2; i >= set->size; i--)
            rotate(set->m, i, column);
        set->free[set->size] = column;
        set->w[set->size++] = 0;
        while (move_until_bound(set))
            continue;
    }
    return MERCER_OK;
}

static mercer_status fit_target(mercer_context *context, Arena *arena, Matrix a, Matrix b,
                                double lambda, double *w) {
    int64_t width = a.columns;
    ActiveSet set = {.tolerance = column_noise(1, 0, a.rows, width, 0)};
    double *factors;
    TRY(zeros(context, arena, a.rows + (lambda > 0 ? width : 0), width + 1, &set.m));
    ALLOCATE(context, arena, set.free, width);
    double **vectors[] = {&set.w, &set.trial, &set.slopes, &set.tails, &factors};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        ALLOCATE(context, arena, *vectors[k], width + 1);
    matrix_copy(a, matrix_block(set.m, 0, 0, a.rows, width));
    matrix_copy(b, matrix_block(set.m, 0, width, a.rows, 1));
    if (lambda > 0)
        matrix_fill(matrix_diagonal(matrix_block(set.m, a.rows, 0, width, width)), sqrt(lambda));
    column_dots(set.m, set.m, factors);
    for (int64_t j = 0; j <= width; j++)
        factors[j] = factors[j] > 0 ? 1 / sqrt(factors[j]) : 1;
    scale_columns(set.m, factors);
    TRY(search(context, &set));
    for (int64_t k = 0; k < set.size; k++)
        w[set.free[k]] = set.w[k] * factors[set.free[k]] / factors[width];
    return MERCER_OK;
}

/* Below its first row, the triangle of [1 A B] stands for the centred rows. */
static mercer_status compress(mercer_context *context, Arena *arena, const Summary *summary,
                              Centred *centred) {
    int64_t width = summary->problem->design.width;
    Matrix r;
    TRY(summary_triangle(context, arena, summary, true, &r));
    if (!isfinite(sum_of_squares(r)))
        return design_explain_overflow(context, &summary->problem->design);
    ALLOCATE(context, arena, centred->offsets, r.columns - 1);
    for (int64_t j = 1; summary->rows.intercept && j < r.columns; j++)
        centred->offsets[j - 1] = *entry(r, 0, j) / *entry(r, 0, 0);
    centred->a = matrix_block(r, 1, 1, width, width);
    centred->b = matrix_block(r, 1, 1 + width, width, summary->rows.y.columns);
    return MERCER_OK;
}

mercer_status solve_nonnegative(mercer_context *context, Arena *arena, const LeastSquares *problem,
                                Estimate *estimate) {
    int64_t width = problem->design.width, targets = problem->y.columns;
    Summary summary;
    Centred centred;
    Matrix theta;
    TRY(summary_begin(context, arena, problem, &summary));
    TRY((width < problem->y.rows ? compress : centre_rows)(context, arena, &summary, &centred));
    *estimate = (Estimate){.method = "active set"};
    ALLOCATE(context, arena, estimate->targets, targets);
    TRY(zeros(context, arena, targets, 1 + width, &theta));
    TRY(progress_begin(context, "finding the positive weights"));
    for (int64_t j = 0; j < targets; j++) {
        Arena scratch = {0};
        estimate->targets[j].lambda = problem->lambdas[j];
        TRY(progress_span(context, (double)j / (double)targets, (double)(j + 1) / (double)targets));
        TRY(arena_finish(&scratch,
                         fit_target(context, &scratch, centred.a, matrix_columns(centred.b, j, 1),
                                    problem->lambdas[j], entry(theta, j, 1))));
    }
    TRY(progress_end(context));
    return estimate_from_centred(context, arena, &summary, &centred, theta, estimate);
}
