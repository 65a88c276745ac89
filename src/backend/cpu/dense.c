/* Dense algebra on the CPU: each operation is cut into parts, and each OpenMP thread hands its part
 * to a single-threaded BLAS. */
#include "backend/cpu/blas.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/subnormals.h"

#include <math.h>
#include <string.h>

enum {
    PART_ALIGNMENT = 16,
    SMALL_TRIANGLE = 48
};

/* Reading an entry from memory takes as long as this many operations. */
static const double MEMORY_COST = 16;

typedef struct Operands {
    Matrix a, b, c;
    double alpha, beta;
    const double *row_scales, *column_scales;
    bool lower;
} Operands;

typedef void Part(const Operands *operands, int64_t first, int64_t count);

/* Cuts the indices below `size` into one part for each thread. */
static void run_parts(const mercer_context *context, Part *part, const Operands *operands,
                      int64_t size, double flops) {
    int64_t units = divide_up(size, PART_ALIGNMENT);
    int threads = (int)min_int64(context_threads(context, flops), max_int64(units, 1));
    blas_enter(1);
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int64_t k = 0; k < threads; k++) {
        int64_t first = k * units / threads * PART_ALIGNMENT;
        int64_t end = min_int64((k + 1) * units / threads * PART_ALIGNMENT, size);
        FloatMode mode = flush_subnormals();
        if (end > first)
            part(operands, first, end - first);
        float_mode_restore(mode);
    }
    blas_leave();
}

static void multiply_rows(const Operands *o, int64_t first, int64_t count) {
    blas_multiply(o->alpha, matrix_rows(o->a, first, count), o->b, o->beta,
                  matrix_rows(o->c, first, count));
}

static mercer_status multiply(mercer_context *context, double alpha, Matrix a, Matrix b,
                              double beta, Matrix c) {
    if (c.columns > c.rows)
        return multiply(context, alpha, matrix_transposed(b), matrix_transposed(a), beta,
                        matrix_transposed(c));
    Operands operands = {.a = a, .b = b, .c = c, .alpha = alpha, .beta = beta};
    run_parts(context, multiply_rows, &operands, c.rows,
              (double)(a.rows * a.columns) * (2 * (double)c.columns + MEMORY_COST));
    return MERCER_OK;
}

/* The row of a lower trapezoid above which lie `full_rows` rows' worth of entries. */
static int64_t trapezoid_row(Matrix c, int64_t full_rows) {
    int64_t row = full_rows + c.columns / 2;
    if (row < c.columns)
        row = (int64_t)sqrt((double)(2 * full_rows * c.columns));
    return min_int64(round_up(row, PART_ALIGNMENT), c.rows);
}

static void subtract_outer_rows(const Operands *o, int64_t first_full, int64_t full_rows) {
    Matrix a = o->a;
    Matrix c = o->c;
    int64_t first = trapezoid_row(c, first_full);
    int64_t end = trapezoid_row(c, first_full + full_rows);
    int64_t count = min_int64(end, c.columns) - first; /* of the rows that meet the diagonal */
    if (count > 0) {
        Matrix rows = matrix_rows(a, first, count);
        blas_subtract_square(rows, matrix_block(c, first, first, count, count));
        if (first > 0)
            blas_multiply(-1, rows, matrix_transposed(matrix_rows(a, 0, first)), 1,
                          matrix_block(c, first, 0, count, first));
        first += count;
    }
    if (end > first)
        blas_multiply(-1, matrix_rows(a, first, end - first),
                      matrix_transposed(matrix_rows(a, 0, c.columns)), 1,
                      matrix_rows(c, first, end - first));
}

static mercer_status subtract_outer(mercer_context *context, Matrix a, Matrix c) {
    int64_t full_rows = c.rows - c.columns / 2;
    run_parts(context, subtract_outer_rows, &(Operands){.a = a, .c = c}, full_rows,
              2 * (double)(full_rows * c.columns) * (double)a.columns);
    return MERCER_OK;
}

/* By halves, so that most of the work is a matrix product: OpenBLAS's own solve is slower. */
static void solve_by_halves(Matrix t, bool lower, Matrix b) {
    if (t.rows <= SMALL_TRIANGLE || b.columns == 1) {
        blas_solve_triangular(t, lower, b);
        return;
    }
    int64_t half = round_up(t.rows / 2, PART_ALIGNMENT);
    int64_t starts[] = {0, half};
    int64_t sizes[] = {half, t.rows - half};
    int known = !lower;
    int other = lower;
    Matrix solved = matrix_rows(b, starts[known], sizes[known]);
    Matrix rest = matrix_rows(b, starts[other], sizes[other]);
    solve_by_halves(matrix_block(t, starts[known], starts[known], sizes[known], sizes[known]),
                    lower, solved);
    blas_multiply(-1, matrix_block(t, starts[other], starts[known], sizes[other], sizes[known]),
                  solved, 1, rest);
    solve_by_halves(matrix_block(t, starts[other], starts[other], sizes[other], sizes[other]),
                    lower, rest);
}

static void solve_columns(const Operands *o, int64_t first, int64_t count) {
    solve_by_halves(o->a, o->lower, matrix_columns(o->b, first, count));
}

static mercer_status solve_triangular(mercer_context *context, Matrix t, bool lower, Matrix b) {
    run_parts(context, solve_columns, &(Operands){.a = t, .b = b, .lower = lower}, b.columns,
              (double)(t.rows * t.rows) * (double)b.columns);
    return MERCER_OK;
}

/* By halves too, which lets the threads share all but the smallest blocks. */
static mercer_status factor(mercer_context *context, Matrix a, bool *definite) {
    if (a.rows <= SMALL_TRIANGLE) {
        blas_enter(1);
        FloatMode mode = flush_subnormals();
        *definite = blas_factor(a);
        float_mode_restore(mode);
        blas_leave();
        return MERCER_OK;
    }
    int64_t half = round_up(a.rows / 2, PART_ALIGNMENT);
    int64_t rest = a.rows - half;
    Matrix top = matrix_block(a, 0, 0, half, half);
    Matrix below = matrix_block(a, half, 0, rest, half);
    Matrix corner = matrix_block(a, half, half, rest, rest);
    TRY(factor(context, top, definite));
    if (!*definite)
        return MERCER_OK;
    TRY(solve_triangular(context, top, true, matrix_transposed(below)));
    TRY(subtract_outer(context, below, corner));
    return factor(context, corner, definite);
}

static void scale_part(const Operands *o, int64_t first, int64_t count) {
    Matrix a = o->a;
    for (int64_t i = first; i < first + count; i++)
        for (int64_t j = 0; j < a.columns; j++)
            matrix_set(a, i, j,
                       matrix_get(a, i, j) *
                           (o->row_scales[i] * (o->column_scales ? o->column_scales[j] : 1)));
}

static mercer_status scale(mercer_context *context, Matrix a, const double *row_scales,
                           const double *column_scales) {
    Operands operands = {.a = a, .row_scales = row_scales, .column_scales = column_scales};
    run_parts(context, scale_part, &operands, a.rows, MEMORY_COST * (double)(a.rows * a.columns));
    return MERCER_OK;
}

static mercer_status shift(mercer_context *context, Matrix a, const double *amounts) {
    (void)context;
    for (int64_t i = 0; i < a.rows; i++)
        matrix_set(a, i, i, matrix_get(a, i, i) + amounts[i]);
    return MERCER_OK;
}

static void sum_squares(const Operands *o, int64_t first, int64_t count) {
    Matrix a = matrix_columns(o->a, first, count);
    double *restrict sums = matrix_address(o->c, 0, first);
    memset(sums, 0, (size_t)count * sizeof(double));
    for (int64_t i = 0; a.column_stride == 1 && i < a.rows; i++) {
        const double *row = matrix_address(a, i, 0);
        for (int64_t j = 0; j < count; j++)
            sums[j] += row[j] * row[j];
    }
    for (int64_t j = 0; a.column_stride != 1 && j < count; j++) {
        const double *column = matrix_address(a, 0, j);
        double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (int64_t i = 0; i < a.rows; i++)
            sum += column[i] * column[i];
        sums[j] = sum;
    }
}

static mercer_status column_squares(mercer_context *context, Matrix a, double *sums) {
    Operands operands = {.a = a, .c = mercer_matrix_float64(sums, 1, a.columns)};
    run_parts(context, sum_squares, &operands, a.columns,
              MEMORY_COST * (double)(a.rows * a.columns));
    return MERCER_OK;
}

static mercer_status decompose(mercer_context *context, Matrix a, bool vectors,
                               double *eigenvalues) {
    double n = (double)a.rows;
    /* Another pool of threads pays for waking only on a sizeable job. */
    blas_enter(context_threads(context, n * n * n / 100));
    mercer_status status = blas_diagonalise(context, a, vectors, eigenvalues);
    blas_leave();
    return status;
}

static mercer_status diagonalise(mercer_context *context, Matrix a, double *values) {
    return decompose(context, a, true, values);
}

static mercer_status eigenvalues(mercer_context *context, Matrix a, double *values) {
    return decompose(context, a, false, values);
}

const DenseOperations CPU_DENSE = {.multiply = multiply,
                                   .subtract_outer = subtract_outer,
                                   .factor = factor,
                                   .factor_pivoted = cpu_factor_pivoted,
                                   .solve_triangular = solve_triangular,
                                   .scale = scale,
                                   .shift = shift,
                                   .column_squares = column_squares,
                                   .eigenvalues = eigenvalues,
                                   .diagonalise = diagonalise};
