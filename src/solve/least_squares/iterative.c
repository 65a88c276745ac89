/* Conjugate gradients for least squares (Hestenes and Stiefel 1952), on wide sparse rows: a step
 * takes two passes over the non-zeros. From w = 0 they stay in the span of the rows, so they find
 * the answer of least norm.
 *
 * A = R (x - 1 means') for the roots R of the weights. It is never formed. */
#include "base/sparse.h"
#include "solve/least_squares/methods.h"

/* For the gradient in each column, as a cosine: what the recurrence is run to, and what the true
 * residual must then confirm. */
static const double TOLERANCE = 1e-13, CONFIRMED = 1e-9;

enum {
    STEPS_PER_RANK = 10
};

typedef struct Solver {
    Matrix x; /* the columns that are not empty */
    Selection columns;
    double *roots, *means, *norms;
    double lambda;
    double *b, *r, *q; /* for each row: the targets, their residual, and A p */
    double *w, *g, *p; /* for each column: the weights, the downhill gradient, and the direction */
} Solver;

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* q = A v */
static void apply(const Solver *s, const double *v) {
    const int64_t *offsets = s->x.offsets, *indices = s->x.indices;
    const double *values = s->x.data;
    double shift = dot(s->means, v, s->x.columns);
    for (int64_t i = 0; i < s->x.rows; i++) {
        double sum = 0;
        for (int64_t k = offsets[i]; k < offsets[i + 1]; k++)
            sum += values[k] * v[indices[k]];
        s->q[i] = s->roots[i] * (sum - shift);
    }
}

/* Sets g = A' r - lambda w, and returns its largest entry relative to that column's norm. */
static double find_gradient(const Solver *s) {
    const int64_t *offsets = s->x.offsets, *indices = s->x.indices;
    const double *values = s->x.data;
    double total = dot(s->roots, s->r, s->x.rows), largest = 0;
    for (int64_t j = 0; j < s->x.columns; j++)
        s->g[j] = -s->means[j] * total - s->lambda * s->w[j];
    for (int64_t i = 0; i < s->x.rows; i++)
        for (int64_t k = offsets[i]; k < offsets[i + 1]; k++)
            s->g[indices[k]] += values[k] * (s->roots[i] * s->r[i]);
    for (int64_t j = 0; j < s->x.columns; j++) {
        s->g[j] = s->norms[j] > 0 ? s->g[j] : 0;
        double square = s->g[j] * s->g[j], scale = s->norms[j] * s->norms[j] + s->lambda;
        largest = square <= largest * scale ? largest : square / scale;
    }
    return sqrt(largest);
}

static mercer_status iterate(mercer_context *context, const Solver *s, int *steps, bool *solved) {
    int64_t n = s->x.rows, width = s->x.columns;
    double size = sqrt(dot(s->b, s->b, n)), previous = INFINITY, progress = 0;
    matrix_fill(mercer_matrix_float64(s->w, 1, width), 0);
    matrix_copy(mercer_matrix_float64(s->b, 1, n), mercer_matrix_float64(s->r, 1, n));
    for (int64_t step = 0; step < STEPS_PER_RANK * (1 + min_int64(n, width)); step++, ++*steps) {
        double cosine = find_gradient(s) / size, squares = dot(s->g, s->g, width);
        if (!(cosine > TOLERANCE && isfinite(squares)))
            break;
        progress = fmax(progress, log(cosine) / log(TOLERANCE));
        TRY(progress_report(context, progress));
        for (int64_t j = 0; j < width; j++)
            s->p[j] = s->g[j] + squares / previous * s->p[j];
        previous = squares;
        apply(s, s->p);
        double length = squares / (dot(s->q, s->q, n) + s->lambda * dot(s->p, s->p, width));
        for (int64_t j = 0; j < width; j++)
            s->w[j] += length * s->p[j];
        for (int64_t i = 0; i < n; i++)
            s->r[i] -= length * s->q[i];
    }
    apply(s, s->w);
    for (int64_t i = 0; i < n; i++)
        s->r[i] = s->b[i] - s->q[i];
    bool in_range = size == 0 ? matrix_nonzero_count(mercer_matrix_float64(s->b, 1, n)) == 0
                              : size > 1e-100 && size < 1e100;
    *solved = in_range && find_gradient(s) <= CONFIRMED * size && isfinite(dot(s->g, s->w, width));
    return MERCER_OK;
}

/* Renumbers the columns that are not empty, in a copy whose arrays the loops can read plainly. */
static mercer_status compact(mercer_context *context, Arena *arena, Matrix x, Solver *s) {
    int64_t *places, *columns, count = 0, nonzeros = 0;
    ALLOCATE(context, arena, places, x.columns);
    for (int64_t i = 0; i < x.rows; i++)
        FOR_NONZEROS (x, i, at)
            places[at.column] = ++nonzeros;
    ALLOCATE(context, arena, columns, min_int64(x.columns, nonzeros));
    for (int64_t j = 0; j < x.columns; j++) {
        if (places[j]) {
            places[j] = count;
            columns[count++] = j;
        }
    }
    SparseBuilder builder;
    TRY(sparse_begin(context, arena, x.rows, count, nonzeros, &builder));
    for (int64_t i = 0; i < x.rows; i++) {
        FOR_NONZEROS (x, i, at)
            sparse_append(&builder, places[at.column], at.value);
        sparse_end_row(&builder);
    }
    *s = (Solver){builder.matrix, {columns, count}};
    return MERCER_OK;
}

static mercer_status begin(mercer_context *context, Arena *arena, const LeastSquares *problem,
                           Solver *s) {
    TRY(compact(context, arena, problem->design.x, s));
    double **per_row[] = {&s->roots, &s->b, &s->r, &s->q};
    double **per_column[] = {&s->means, &s->norms, &s->w, &s->g, &s->p};
    for (size_t k = 0; k < sizeof per_row / sizeof *per_row; k++)
        ALLOCATE(context, arena, *per_row[k], s->x.rows);
    for (size_t k = 0; k < sizeof per_column / sizeof *per_column; k++)
        ALLOCATE(context, arena, *per_column[k], s->x.columns);
    for (int64_t i = 0; i < s->x.rows; i++)
        s->roots[i] = problem->weights ? sqrt(problem->weights[i]) : 1;
    matrix_column_moments(s->x, problem->weights, s->means, s->norms);
    double root = sqrt(dot(s->roots, s->roots, s->x.rows));
    for (int64_t j = 0; j < s->x.columns; j++) {
        s->norms[j] = root * (problem->intercept ? s->norms[j] : hypot(s->means[j], s->norms[j]));
        s->means[j] = problem->intercept ? s->means[j] : 0;
    }
    return MERCER_OK;
}

static mercer_status solve(mercer_context *context, Arena *scratch, Arena *arena,
                           const LeastSquares *problem, Estimate *estimate) {
    Solver s;
    Matrix theta;
    int64_t width = problem->design.width, targets = problem->y.columns;
    TRY(begin(context, scratch, problem, &s));
    TRY(zeros(context, arena, 1 + width, targets, &theta));
    ALLOCATE(context, arena, estimate->centre, width);
    ALLOCATE(context, arena, estimate->targets, targets);
    for (int64_t t = 0; t < targets; t++) {
        double mean = 0, deviation;
        if (problem->intercept)
            matrix_column_moments(matrix_columns(problem->y, t, 1), problem->weights, &mean,
                                  &deviation);
        for (int64_t i = 0; i < s.x.rows; i++)
            s.b[i] = s.roots[i] * (matrix_get(problem->y, i, t) - mean);
        s.lambda = problem->lambdas[t];
        bool solved;
        TRY(progress_span(context, (double)t / (double)targets, (double)(t + 1) / (double)targets));
        TRY(iterate(context, &s, &estimate->steps, &solved));
        if (!solved)
            return MERCER_OK;
        *entry(theta, 0, t) = mean;
        for (int64_t j = 0; j < s.x.columns; j++) {
            *entry(theta, 1 + selected(s.columns, j), t) = s.w[j];
            estimate->centre[selected(s.columns, j)] = s.means[j];
        }
        estimate->targets[t] = (TargetFit){s.lambda, mean - dot(s.means, s.w, s.x.columns)};
    }
    estimate->theta = theta;
    return MERCER_OK;
}

mercer_status solve_iteratively(mercer_context *context, Arena *arena, const LeastSquares *problem,
                                Estimate *estimate) {
    TRY(matrix_check_input(context, "x", &problem->design.x));
    *estimate = (Estimate){.method = ITERATIVE_METHOD};
    TRY(progress_begin(context, "iterating"));
    Arena scratch = {0};
    TRY(arena_finish(&scratch, solve(context, &scratch, arena, problem, estimate)));
    return progress_end(context);
}
