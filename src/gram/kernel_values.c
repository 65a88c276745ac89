/* The public calls that evaluate a kernel on data. */
#include "gram/product.h"
#include "gram/symmetry.h"
#include "kernel/coordinates.h"
#include "kernel/kernel.h"

static mercer_status check_points(mercer_context *context, const mercer_kernel *kernel,
                                  const Matrix *x, const Matrix *y) {
    TRY(matrix_check_input(context, "x", x));
    if (y)
        TRY(matrix_check_input(context, "y", y));
    if (kernel_is_precomputed(kernel)) {
        if (y && x->columns != y->rows)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "with a precomputed kernel x needs a column for each of y's %" PRId64
                        " rows, but has %" PRId64,
                        y->rows, x->columns);
        return y ? MERCER_OK : check_symmetric(context, *x);
    }
    if (x->columns == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "x has no columns");
    if (y && x->columns != y->columns)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "x has %" PRId64 " columns, but y has %" PRId64, x->columns, y->columns);
    return MERCER_OK;
}

/* Resolves the kernel on y, or on x if y is NULL, and prepares those rows. */
static mercer_status prepare(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                             const Matrix *x, const Matrix *y, Precision precision, Basis *basis) {
    Matrix rows = y ? *y : *x;
    const mercer_kernel *resolved;
    Program *program;
    ALLOCATE(context, arena, program, 1);
    TRY(kernel_resolve(context, arena, kernel, &(KernelData){.x = rows}, &resolved));
    TRY(program_lower(context, arena, resolved, rows.columns, program));
    TRY(program_check_domain(context, program, "x", *x));
    if (y)
        TRY(program_check_domain(context, program, "y", *y));
    return basis_prepare(context, arena, program, rows, precision, basis);
}

static mercer_status gram(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                          const Matrix *x, const Matrix *y, const Matrix *out) {
    TRY(check_points(context, kernel, x, y));
    TRY(matrix_check_output(context, "out", out, x->rows, (y ? y : x)->rows));
    if (out->rows == 0 || out->columns == 0)
        return MERCER_OK;
    TRY(progress_begin(context, "computing the Gram matrix"));
    Basis basis;
    TRY(prepare(context, arena, kernel, x, y, out->precision, &basis));
    TRY(basis_gram(context, &basis, y ? x : NULL, *out));
    return progress_end(context);
}

static mercer_status matvec(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                            const Matrix *x, const Matrix *y, const Matrix *v, const Matrix *out) {
    TRY(check_points(context, kernel, x, y));
    TRY(matrix_check_dense(context, "v", v));
    if (v->rows != (y ? y : x)->rows)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "v has %" PRId64 " rows, but %s has %" PRId64,
                    v->rows, y ? "y" : "x", (y ? y : x)->rows);
    TRY(matrix_check_output(context, "out", out, x->rows, v->columns));
    if (out->rows == 0 || out->columns == 0)
        return MERCER_OK;
    if (v->rows == 0) {
        matrix_fill(*out, 0);
        return MERCER_OK;
    }
    TRY(progress_begin(context, "multiplying by the kernel"));
    Basis basis;
    TRY(prepare(context, arena, kernel, x, y, out->precision, &basis));
    TRY(basis_multiply(context, &basis, y ? x : NULL, *v, *out));
    return progress_end(context);
}

static mercer_status diagonal(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                              const Matrix *x, const Matrix *out) {
    TRY(check_points(context, kernel, x, NULL));
    TRY(matrix_check_output(context, "out", out, x->rows, 1));
    if (out->rows == 0)
        return MERCER_OK;
    TRY(progress_begin(context, "computing the diagonal"));
    Basis basis;
    TRY(prepare(context, arena, kernel, x, NULL, out->precision, &basis));
    TRY(basis.backend->diagonal(context, basis.points, *out));
    return progress_end(context);
}

mercer_status mercer_kernel_gram(mercer_context *context, const mercer_kernel *kernel,
                                 const mercer_matrix *x, const mercer_matrix *y,
                                 const mercer_matrix *out) {
    REQUIRE(context, kernel);
    Arena arena = {0};
    return arena_finish(&arena, gram(context, &arena, kernel, x, y, out));
}

mercer_status mercer_kernel_matvec(mercer_context *context, const mercer_kernel *kernel,
                                   const mercer_matrix *x, const mercer_matrix *y,
                                   const mercer_matrix *v, const mercer_matrix *out) {
    REQUIRE(context, kernel);
    Arena arena = {0};
    return arena_finish(&arena, matvec(context, &arena, kernel, x, y, v, out));
}

mercer_status mercer_kernel_diagonal(mercer_context *context, const mercer_kernel *kernel,
                                     const mercer_matrix *x, const mercer_matrix *out) {
    REQUIRE(context, kernel);
    Arena arena = {0};
    return arena_finish(&arena, diagonal(context, &arena, kernel, x, out));
}
