/* Orthogonal factorisations, through LAPACK. */
#include "backend/cpu/orthogonal.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/fortran.h"
#include "backend/host.h"

#include <limits.h>

extern void BLAS(dtpqrt_)(Size, Size, Size, Size, double *, Size, double *, Size, double *, Size,
                          double *, int *);
extern void BLAS(dgeqrt_)(Size, Size, Size, double *, Size, double *, Size, double *, int *);
extern void BLAS(dgemqrt_)(Flag, Flag, Size, Size, Size, Size, const double *, Size, const double *,
                           Size, double *, Size, double *, int *, size_t, size_t);
extern void BLAS(dgeqp3_)(Size, Size, double *, Size, int *, double *, double *, Size, int *);
extern void BLAS(dgesdd_)(Flag, Size, Size, double *, Size, double *, double *, Size, double *,
                          Size, double *, Size, int *, int *, size_t);

enum {
    PANEL = 64
};

void blas_fold_into_triangle(Matrix r, Matrix block, double *work) {
    int64_t panel = min_int64(FOLD_PANEL, r.columns);
    int info = 0;
    BLAS(dtpqrt_)
    (SIZE(block.rows), SIZE(r.columns), SIZE(0), SIZE(panel), r.data, SIZE(leading_size(r)),
     block.data, SIZE(leading_size(block)), work, SIZE(panel), work + panel * r.columns, &info);
}

typedef struct Request {
    Matrix a, vectors;
    int64_t *pivots;
    double *values;
} Request;

typedef mercer_status Routine(mercer_context *context, Arena *arena, const Request *request);

static mercer_status run(mercer_context *context, Routine *routine, Request request) {
    double m = (double)request.a.rows, n = (double)request.a.columns;
    if (m == 0 || n == 0)
        return MERCER_OK;
    if (fmax(m, n) > INT_MAX / (2.0 * PANEL) || 5 * pow(fmin(m, n), 2) > INT_MAX)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "factoring a %.0f x %.0f matrix is past the limit of LAPACK's integers", m, n);
    Arena arena = {0};
    /* Another pool of threads pays for waking only on a sizeable job. */
    blas_enter(context_threads(context, m * n * fmin(m, n) / 100));
    mercer_status status = routine(context, &arena, &request);
    blas_leave();
    return arena_finish(&arena, status);
}

static void clear_below_diagonal(Matrix a) {
    for (int64_t j = 0; j < min_int64(a.columns, a.rows - 1); j++)
        matrix_fill(matrix_block(a, j + 1, j, a.rows - j - 1, 1), 0);
}

/* Householder's reflections, in a and in *blocks, which is followed by as much room for work. */
static mercer_status reflect(mercer_context *context, Arena *arena, Matrix a, int64_t panel,
                             double **blocks) {
    ALLOCATE(context, arena, *blocks, 2 * panel * a.columns);
    int info = 0;
    BLAS(dgeqrt_)
    (SIZE(a.rows), SIZE(a.columns), SIZE(panel), a.data, SIZE(leading_size(a)), *blocks,
     SIZE(panel), *blocks + panel * a.columns, &info);
    return MERCER_OK;
}

/* Pivoting is slow, so it works on the triangle that the plain factorisation leaves. */
static mercer_status triangulate(mercer_context *context, Arena *arena, const Request *request) {
    Matrix a = request->a;
    int64_t height = min_int64(a.rows, a.columns), work_size = PANEL * (a.columns + 1);
    double *work;
    TRY(reflect(context, arena, a, min_int64(PANEL, height), &work));
    clear_below_diagonal(a);
    if (!request->pivots)
        return MERCER_OK;
    int *order, info = 0;
    ALLOCATE(context, arena, order, a.columns);
    ALLOCATE(context, arena, work, height + work_size);
    BLAS(dgeqp3_)
    (SIZE(height), SIZE(a.columns), a.data, SIZE(leading_size(a)), order, work, work + height,
     SIZE(work_size), &info);
    clear_below_diagonal(matrix_rows(a, 0, height));
    for (int64_t j = 0; j < a.columns; j++)
        request->pivots[j] = order[j] - 1;
    return MERCER_OK;
}

mercer_status host_triangulate(mercer_context *context, Matrix a, int64_t *pivots) {
    return run(context, triangulate, (Request){.a = a, .pivots = pivots});
}

static mercer_status orthonormalise(mercer_context *context, Arena *arena, const Request *request) {
    Matrix q = request->a, reflections;
    int64_t panel = min_int64(PANEL, q.columns);
    double *blocks;
    TRY(matrix_duplicate(context, arena, matrix_transposed(q), &reflections));
    TRY(reflect(context, arena, matrix_transposed(reflections), panel, &blocks));
    matrix_fill(q, 0);
    matrix_fill(matrix_diagonal(matrix_rows(q, 0, q.columns)), 1);
    int info = 0;
    BLAS(dgemqrt_)
    ("L", "N", SIZE(q.rows), SIZE(q.columns), SIZE(q.columns), SIZE(panel), reflections.data,
     SIZE(q.rows), blocks, SIZE(panel), q.data, SIZE(q.rows), blocks + panel * q.columns, &info, 1,
     1);
    return MERCER_OK;
}

mercer_status host_orthonormalise(mercer_context *context, Matrix a) {
    return run(context, orthonormalise, (Request){.a = a});
}

static mercer_status decompose(mercer_context *context, Arena *arena, const Request *request) {
    Matrix a = request->a, work;
    double *vectors = request->vectors.data, size = -1;
    int *integers, info = 0;
    ALLOCATE(context, arena, integers, 8 * min_int64(a.rows, a.columns));
    /* The first call only asks how much room the second needs. */
    for (double *room = &size; true; room = work.data) {
        BLAS(dgesdd_)
        (vectors ? "O" : "N", SIZE(a.rows), SIZE(a.columns), a.data, SIZE(leading_size(a)),
         request->values, NULL, SIZE(1), vectors, SIZE(a.columns), room, SIZE(size), integers,
         &info, 1);
        if (info != 0)
            return FAIL(context, MERCER_NUMERICAL_ERROR, "the singular values did not converge");
        if (room != &size)
            return MERCER_OK;
        size = fmin(size, INT_MAX);
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, 1, (int64_t)size, &work));
    }
}

mercer_status host_singular_values(mercer_context *context, Matrix a, double *values,
                                   Matrix vectors) {
    return run(context, decompose, (Request){.a = a, .values = values, .vectors = vectors});
}
