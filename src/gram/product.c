#include "gram/product.h"

enum {
    /* With many right-hand sides, a block of K this size is stored and multiplied. */
    PRODUCT_BLOCK = 768,
    /* Rows of x are prepared this many at a time at most, which bounds the memory for them. */
    BATCH_ROWS = 48 * PRODUCT_BLOCK,
    BATCH_COORDINATES = 1 << 22,
    BUDGET_PER_COORDINATE = 64 /* bytes, so that a batch takes about a quarter of a budget */
};

mercer_status basis_prepare(mercer_context *context, Arena *arena, const Program *program, Matrix y,
                            Precision precision, Basis *basis) {
    *basis = (Basis){backend_of(context), program, NULL, precision};
    return basis->backend->prepare(context, arena, program, y, precision, NULL, &basis->points);
}

static mercer_status multiply_by_blocks(mercer_context *context, Arena *arena, const Basis *basis,
                                        const Points *x, Matrix host_v, Matrix out) {
    const Backend *backend = basis->backend;
    bool symmetric = x == basis->points;
    int64_t m = out.rows;
    int64_t n = host_v.rows;
    Matrix v, sums, buffer;
    TRY(backend_import(context, arena, backend, host_v, basis->precision, &v));
    TRY(backend->allocate(context, arena, basis->precision, m, out.columns, &sums));
    TRY(backend->allocate(context, arena, basis->precision, min_int64(m, PRODUCT_BLOCK),
                          min_int64(n, PRODUCT_BLOCK), &buffer));
    Span whole = progress_current_span(context);
    for (int64_t i = 0; i < m; i += PRODUCT_BLOCK) {
        int64_t rows = min_int64(PRODUCT_BLOCK, m - i);
        double done = (double)i / (double)m;
        done *= symmetric ? done : 1;
        TRY(progress_within(context, whole, done, done));
        for (int64_t j = 0; j < (symmetric ? i + rows : n); j += PRODUCT_BLOCK) {
            Matrix k = matrix_block(buffer, 0, 0, rows, min_int64(PRODUCT_BLOCK, n - j));
            TRY(backend->store(context, x, basis->points, i, j, k));
            TRY(backend->dense->multiply(context, 1, k, matrix_rows(v, j, k.columns), j > 0,
                                         matrix_rows(sums, i, rows)));
            if (symmetric && j < i)
                TRY(backend->dense->multiply(context, 1, matrix_transposed(k),
                                             matrix_rows(v, i, rows), 1,
                                             matrix_rows(sums, j, k.columns)));
        }
    }
    TRY(backend->copy(context, sums, out));
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the product with the kernel overflows");
    return MERCER_OK;
}

/* out = K(x, y) v, or K(x, y) if v is NULL. */
static mercer_status run_batch(mercer_context *context, Arena *arena, const Basis *basis,
                               const Matrix *rows, const Matrix *v, Matrix out) {
    const Backend *backend = basis->backend;
    const Points *x = basis->points;
    if (rows)
        TRY(backend->prepare(context, arena, basis->program, *rows, basis->precision, basis->points,
                             &x));
    /* The fused product repacks v, which only enough rows of x repay. */
    if (v && v->columns <= min_int64(MAX_FUSED_COLUMNS, max_int64(16, out.rows)))
        return backend->multiply(context, x, basis->points, *v, out);
    if (v)
        return multiply_by_blocks(context, arena, basis, x, *v, out);
    Matrix device;
    TRY(backend->stage(context, arena, out, &device));
    TRY(backend->store(context, x, basis->points, 0, 0, device));
    return backend->copy(context, device, out);
}

static int64_t batch_rows(const mercer_context *context, const Program *program) {
    int64_t coordinates = BATCH_COORDINATES;
    if (context->memory && context->memory / BUDGET_PER_COORDINATE < BATCH_COORDINATES)
        coordinates = (int64_t)(context->memory / BUDGET_PER_COORDINATE);
    int64_t rows = coordinates / (1 + program_depth(program)) + 1;
    return min_int64(BATCH_ROWS, round_up(rows, PRODUCT_BLOCK));
}

static mercer_status run_batches(mercer_context *context, const Basis *basis, const Matrix *x,
                                 const Matrix *v, Matrix out) {
    int64_t batch = x ? batch_rows(context, basis->program) : out.rows;
    Span whole = progress_current_span(context);
    for (int64_t first = 0; first < out.rows; first += batch) {
        int64_t count = min_int64(batch, out.rows - first);
        TRY(progress_within(context, whole, (double)first / (double)out.rows,
                            (double)(first + count) / (double)out.rows));
        Matrix rows = x ? matrix_rows(*x, first, count) : (Matrix){0};
        Arena arena = {0};
        TRY(arena_finish(&arena, run_batch(context, &arena, basis, x ? &rows : NULL, v,
                                           matrix_rows(out, first, count))));
    }
    return MERCER_OK;
}

mercer_status basis_gram(mercer_context *context, const Basis *basis, const Matrix *x, Matrix out) {
    return run_batches(context, basis, x, NULL, out);
}

mercer_status basis_multiply(mercer_context *context, const Basis *basis, const Matrix *x, Matrix v,
                             Matrix out) {
    return run_batches(context, basis, x, &v, out);
}
