#include "solve/likelihood.h"

#include "solve/columns.h"
#include "solve/inverse.h"

#include <math.h>

/* What is left of a column that depends on earlier ones, relative to its length. */
static const double DEPENDENT = 1e-11;

/* Takes from row i of `vectors` its parts along the first `count` rows, which are orthonormal, and
 * does the same to the rows of `record`. Twice, as one pass of Gram-Schmidt can leave some. */
static void orthogonalise(Matrix vectors, Matrix record, int64_t count, int64_t i) {
    double *vector = matrix_address(vectors, i, 0);
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t k = 0; k < count; k++) {
            double amount = array_dot(matrix_address(vectors, k, 0), vector, vectors.columns);
            array_add(-amount, matrix_address(vectors, k, 0), vector, vectors.columns);
            array_add(-amount, matrix_address(record, k, 0), matrix_address(record, i, 0),
                      record.columns);
        }
    }
}

/* The rows of `white` are inverse(L) times each column of H, then of y. This makes the first q
 * orthonormal and the others orthogonal to them; row i of `record` says how much of each column of
 * H went into row i. Returns the rank of H, and adds half of log det (H' inverse(A) H). */
static int64_t remove_trend(Matrix white, Matrix record, double *half_log_det) {
    int64_t q = record.columns;
    int64_t rank = 0;
    matrix_fill(record, 0);
    for (int64_t i = 0; i < q; i++) {
        double *vector = matrix_address(white, i, 0);
        double before = sqrt(array_dot(vector, vector, white.columns));
        matrix_set(record, i, i, 1);
        orthogonalise(white, record, i, i);
        double length = sqrt(array_dot(vector, vector, white.columns));
        bool independent = length > DEPENDENT * before;
        rank += independent;
        *half_log_det += independent ? log(length) : 0;
        double factor = independent ? 1 / length : 0;
        scale_rows(matrix_rows(white, i, 1), &factor);
        scale_rows(matrix_rows(record, i, 1), &factor);
    }
    for (int64_t i = q; i < white.rows; i++)
        orthogonalise(white, record, q, i);
    return rank;
}

/* x = inverse(L) x or inverse(L') x, for a host's x of contiguous columns. */
static mercer_status substitute(mercer_context *context, Arena *arena, const Cholesky *factor,
                                bool transposed, Matrix x) {
    Matrix device;
    TRY(backend_import(context, arena, factor->backend, matrix_transposed(x), MERCER_FLOAT64,
                       &device));
    TRY(cholesky_substitute(context, factor, transposed, matrix_transposed(device)));
    return factor->backend->copy(context, matrix_transposed(device), x);
}

static mercer_status evaluate(mercer_context *context, Arena *arena, Arena *scratch,
                              const Cholesky *factor, Matrix y, Matrix trend, Likelihood *result) {
    int64_t n = y.rows, t = y.columns, q = trend.columns;
    Matrix white, record;
    double *roots;
    TRY(matrix_allocate(context, scratch, MERCER_FLOAT64, q + t, n, &white));
    TRY(matrix_allocate(context, scratch, MERCER_FLOAT64, q + t, q, &record));
    ALLOCATE(context, scratch, roots, n);
    Matrix columns = matrix_transposed(white);
    if (q > 0)
        matrix_copy(trend, matrix_columns(columns, 0, q));
    matrix_copy(y, matrix_columns(columns, q, t));
    TRY(substitute(context, scratch, factor, false, columns));

    double half_log_det = 0;
    TRY(cholesky_diagonal(context, factor, roots));
    for (int64_t i = 0; i < n; i++)
        half_log_det += log(roots[i]);
    int64_t freedom = n - remove_trend(white, record, &half_log_det);
    const double *residuals = matrix_address(white, q, 0);
    result->log_evidence = -array_dot(residuals, residuals, t * n) / 2 -
                           (double)t * (half_log_det + (double)freedom * log(2 * M_PI) / 2);

    TRY(substitute(context, scratch, factor, true, columns));
    TRY(matrix_duplicate(context, arena, matrix_columns(columns, 0, q), &result->u));
    TRY(matrix_duplicate(context, arena, matrix_columns(columns, q, t), &result->alpha));
    TRY(matrix_duplicate(context, arena, matrix_transposed(matrix_rows(record, 0, q)), &result->t));
    TRY(matrix_duplicate(context, arena, matrix_transposed(matrix_rows(record, q, t)),
                         &result->beta));
    for (int64_t k = 0; k < q * t; k++)
        entries(result->beta)[k] *= -1;
    return MERCER_OK;
}

mercer_status likelihood_evaluate(mercer_context *context, Arena *arena, const Cholesky *factor,
                                  Matrix y, Matrix trend, Likelihood *likelihood) {
    Arena scratch = {0};
    return arena_finish(&scratch, evaluate(context, arena, &scratch, factor, y, trend, likelihood));
}

/* Adds scale v v' to the symmetric matrix in the panels. */
static mercer_status add_outer(mercer_context *context, Arena *arena, double scale, Matrix host,
                               Cholesky *w) {
    Matrix v;
    TRY(backend_import(context, arena, w->backend, host, MERCER_FLOAT64, &v));
    for (int64_t j = 0; j < w->panel_count && v.columns > 0; j++) {
        Matrix panel = w->panels[j];
        Matrix rows = matrix_rows(v, j * w->width, panel.rows);
        TRY(w->backend->dense->multiply(context, scale, rows,
                                        matrix_transposed(matrix_rows(rows, 0, panel.columns)), 1,
                                        panel));
    }
    return MERCER_OK;
}

static mercer_status differentiate(mercer_context *context, Arena *arena,
                                   const Likelihood *likelihood, Cholesky *w, double *precisions) {
    double half_t = (double)likelihood->alpha.columns / 2;
    TRY(cholesky_invert(context, w, -half_t));
    TRY(add_outer(context, arena, half_t, likelihood->u, w));
    TRY(cholesky_diagonal(context, w, precisions));
    for (int64_t i = 0; i < w->size; i++)
        precisions[i] /= -half_t;
    return add_outer(context, arena, 0.5, likelihood->alpha, w);
}

mercer_status likelihood_differentiate(mercer_context *context, const Likelihood *likelihood,
                                       Cholesky *factor, double *precisions) {
    Arena arena = {0};
    return arena_finish(&arena, differentiate(context, &arena, likelihood, factor, precisions));
}
