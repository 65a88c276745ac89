#include "solve/resolvent.h"

#include "solve/columns.h"
#include "solve/inverse.h"
#include "solve/spectral.h"

#include <math.h>

static mercer_status square_vectors(mercer_context *context, Arena *arena, Resolvent *r) {
    int64_t n = r->k->size;
    Matrix squares;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, n, &squares));
    TRY(r->k->backend->copy(context, r->vectors, squares));
    for (int64_t i = 0; i < n * n; i++)
        entries(squares)[i] *= entries(squares)[i];
    return backend_import(context, arena, r->k->backend, squares, MERCER_FLOAT64, &r->squares);
}

mercer_status resolvent_diagonalise(mercer_context *context, Arena *arena, bool with_diagonal,
                                    Resolvent *r) {
    const Backend *backend = r->k->backend;
    int64_t n = r->k->size;
    ALLOCATE(context, arena, r->values, n);
    ALLOCATE(context, arena, r->reciprocals, n);
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, n, n, &r->vectors));
    TRY(r->k->store(context, r->k->map.self, 0, 0, r->vectors));
    TRY(backend->dense->diagonalise(context, r->vectors, r->values));

    Matrix b;
    TRY(backend_import(context, arena, backend, r->b, MERCER_FLOAT64, &b));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, n, b.columns, &r->components));
    TRY(backend->dense->multiply(context, 1, r->vectors, b, 0, r->components));
    return with_diagonal ? square_vectors(context, arena, r) : MERCER_OK;
}

/* A copy of the device's `a`, with its rows scaled. */
static mercer_status scaled_copy(mercer_context *context, Arena *arena, const Backend *backend,
                                 Matrix a, const double *scales, Matrix *copy) {
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, a.rows, a.columns, copy));
    TRY(backend->copy(context, a, *copy));
    return backend->dense->scale(context, *copy, scales, NULL);
}

/* The host's out = a' b */
static mercer_status multiply_to_host(mercer_context *context, Arena *arena, const Backend *backend,
                                      Matrix a, Matrix b, Matrix out) {
    Matrix product;
    TRY(backend->stage(context, arena, out, &product));
    TRY(backend->dense->multiply(context, 1, matrix_transposed(a), b, 0, product));
    return backend->copy(context, product, out);
}

static mercer_status solve_by_spectrum(mercer_context *context, Arena *arena, const Resolvent *r,
                                       double lambda, Matrix x, bool *solved) {
    int64_t n = r->k->size;
    double noise = spectral_noise(n, fmax(-r->values[0], r->values[n - 1]));
    *solved = true;
    for (int64_t i = 0; i < n; i++) {
        *solved &= fabs(r->values[i] + lambda) > noise;
        r->reciprocals[i] = 1 / (r->values[i] + lambda);
    }
    if (!*solved)
        return MERCER_OK;
    Matrix scaled;
    TRY(scaled_copy(context, arena, r->k->backend, r->components, r->reciprocals, &scaled));
    return multiply_to_host(context, arena, r->k->backend, r->vectors, scaled, x);
}

mercer_status resolvent_solve(mercer_context *context, Arena *arena, Resolvent *r, double lambda,
                              Matrix x, bool *solved) {
    if (r->values)
        return solve_by_spectrum(context, arena, r, lambda, x, solved);
    Operator shifted;
    TRY(operator_shifted(context, arena, r->k, NULL, lambda, &shifted));
    TRY(cholesky_factor(context, arena, &shifted, MERCER_FLOAT64, &r->factor, solved));
    r->inverted = false;
    return *solved ? cholesky_solve(context, &r->factor, r->b, x) : MERCER_OK;
}

mercer_status resolvent_diagonal(mercer_context *context, Arena *arena, const Resolvent *r,
                                 double *diagonal) {
    if (!r->values)
        return cholesky_inverse_diagonal(context, &r->factor, diagonal);
    int64_t n = r->k->size;
    Matrix reciprocals = mercer_matrix_float64(r->reciprocals, n, 1);
    TRY(backend_import(context, arena, r->k->backend, reciprocals, MERCER_FLOAT64, &reciprocals));
    return multiply_to_host(context, arena, r->k->backend, r->squares, reciprocals,
                            mercer_matrix_float64(diagonal, n, 1));
}

/* With Z the vectors' entries in the block, over the roots of |values + lambda|, the block is Z' Z
 * but for the signs of the first rows. Symmetry halves the work. */
static mercer_status block_by_spectrum(mercer_context *context, Arena *arena, const Resolvent *r,
                                       int64_t first, Matrix block) {
    const Backend *backend = r->k->backend;
    int64_t n = r->k->size, negative = 0;
    double *roots;
    ALLOCATE(context, arena, roots, n);
    for (int64_t i = 0; i < n; i++) {
        roots[i] = sqrt(fabs(r->reciprocals[i]));
        negative += r->reciprocals[i] < 0;
    }
    Matrix z, sum;
    TRY(scaled_copy(context, arena, backend, matrix_columns(r->vectors, first, block.rows), roots,
                    &z));
    matrix_fill(block, 0);
    TRY(backend_import(context, arena, backend, block, MERCER_FLOAT64, &sum));
    Matrix below = matrix_rows(z, 0, negative), above = matrix_rows(z, negative, n - negative);
    if (above.rows > 0)
        TRY(backend->dense->subtract_outer(context, matrix_transposed(above), sum));
    if (below.rows > 0)
        TRY(backend->dense->multiply(context, 1, matrix_transposed(below), below, 1, sum));
    TRY(backend->copy(context, sum, block));
    for (int64_t i = 0; i < block.rows * block.rows; i++)
        entries(block)[i] *= -1;
    return MERCER_OK;
}

mercer_status resolvent_block(mercer_context *context, Arena *arena, Resolvent *r, int64_t first,
                              Matrix block) {
    if (r->values)
        return block_by_spectrum(context, arena, r, first, block);
    if (!r->inverted)
        TRY(cholesky_invert(context, &r->factor, 1));
    r->inverted = true;
    for (int64_t done = 0; done < block.rows;) {
        Matrix panel = r->factor.panels[(first + done) / r->factor.width];
        int64_t offset = (first + done) % r->factor.width, rows = block.rows - done;
        int64_t count = min_int64(panel.columns - offset, rows);
        TRY(r->k->backend->copy(context, matrix_block(panel, offset, offset, rows, count),
                                matrix_block(block, done, done, rows, count)));
        done += count;
    }
    return MERCER_OK;
}
