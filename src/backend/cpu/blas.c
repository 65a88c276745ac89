#include "backend/cpu/blas.h"

#include "backend/cpu/fortran.h"

#include <limits.h>
#include <pthread.h>

typedef void Gemm(Flag, Flag, Size, Size, Size, const void *, const void *, Size, const void *,
                  Size, const void *, void *, Size, size_t, size_t);
typedef void Gemv(Flag, Size, Size, const void *, const void *, Size, const void *, Size,
                  const void *, void *, Size, size_t);
typedef void Syrk(Flag, Flag, Size, Size, const void *, const void *, Size, const void *, void *,
                  Size, size_t, size_t);
typedef void Trsm(Flag, Flag, Flag, Flag, Size, Size, const void *, const void *, Size, void *,
                  Size, size_t, size_t, size_t, size_t);
typedef void Trsv(Flag, Flag, Flag, Size, const void *, Size, void *, Size, size_t, size_t, size_t);
typedef void Potrf(Flag, Size, void *, Size, int *, size_t);
typedef void Syevd(Flag, Flag, Size, void *, Size, void *, void *, Size, int *, Size, int *, size_t,
                   size_t);

extern Gemm BLAS(sgemm_), BLAS(dgemm_);
extern Gemv BLAS(sgemv_), BLAS(dgemv_);
extern Syrk BLAS(ssyrk_), BLAS(dsyrk_);
extern Trsm BLAS(strsm_), BLAS(dtrsm_);
extern Trsv BLAS(strsv_), BLAS(dtrsv_);
extern Potrf BLAS(spotrf_), BLAS(dpotrf_);
extern Syevd BLAS(dsyevd_);

#ifdef MERCER_OPENBLAS
int BLAS(openblas_get_num_threads)(void);
void BLAS(openblas_set_num_threads)(int);

static pthread_mutex_t users_lock = PTHREAD_MUTEX_INITIALIZER;
static int users, threads_before;

void blas_enter(int threads) {
    pthread_mutex_lock(&users_lock);
    if (users++ == 0)
        threads_before = BLAS(openblas_get_num_threads)();
    BLAS(openblas_set_num_threads)(users == 1 ? threads : 1);
    pthread_mutex_unlock(&users_lock);
}

void blas_leave(void) {
    pthread_mutex_lock(&users_lock);
    if (--users == 0)
        BLAS(openblas_set_num_threads)(threads_before);
    pthread_mutex_unlock(&users_lock);
}
#else
void blas_enter(int threads) {
    (void)threads;
}

void blas_leave(void) {
}
#endif

void blas_multiply(double alpha, Matrix a, Matrix b, double beta, Matrix c) {
    if (c.columns == 1) {
        Matrix seen = by_columns(a) ? a : matrix_transposed(a);
        ROUTINE(gemv, c)
        (transposition(a), SIZE(seen.rows), SIZE(seen.columns), SCALAR(alpha, c), a.data,
         SIZE(leading_size(a)), b.data, SIZE(b.rows == 1 ? 1 : b.row_stride), SCALAR(beta, c),
         c.data, SIZE(c.rows == 1 ? 1 : c.row_stride), 1);
    } else if (c.rows == 1 || !by_columns(c)) {
        blas_multiply(alpha, matrix_transposed(b), matrix_transposed(a), beta,
                      matrix_transposed(c));
    } else {
        ROUTINE(gemm, c)
        (transposition(a), transposition(b), SIZE(c.rows), SIZE(c.columns), SIZE(a.columns),
         SCALAR(alpha, c), a.data, SIZE(leading_size(a)), b.data, SIZE(leading_size(b)),
         SCALAR(beta, c), c.data, SIZE(leading_size(c)), 1, 1);
    }
}

void blas_subtract_square(Matrix a, Matrix c) {
    ROUTINE(syrk, c)
    (triangle(c, true), transposition(a), SIZE(c.rows), SIZE(a.columns), SCALAR(-1, c), a.data,
     SIZE(leading_size(a)), SCALAR(1, c), c.data, SIZE(leading_size(c)), 1, 1);
}

/* Where Fortran sees b', it solves x' t' = b' instead. */
void blas_solve_triangular(Matrix t, bool lower, Matrix b) {
    if (b.columns == 1) {
        ROUTINE(trsv, b)
        (triangle(t, lower), transposition(t), "N", SIZE(t.rows), t.data, SIZE(leading_size(t)),
         b.data, SIZE(b.rows == 1 ? 1 : b.row_stride), 1, 1, 1);
        return;
    }
    bool left = by_columns(b);
    ROUTINE(trsm, b)
    (left ? "L" : "R", triangle(t, lower), by_columns(t) == left ? "N" : "T", "N",
     SIZE(left ? b.rows : b.columns), SIZE(left ? b.columns : b.rows), SCALAR(1, b), t.data,
     SIZE(leading_size(t)), b.data, SIZE(leading_size(b)), 1, 1, 1, 1);
}

bool blas_factor(Matrix a) {
    int info = 0;
    ROUTINE(potrf, a)(triangle(a, true), SIZE(a.rows), a.data, SIZE(leading_size(a)), &info, 1);
    return info == 0;
}

static mercer_status diagonalise(mercer_context *context, Arena *arena, Matrix a, bool vectors,
                                 double *eigenvalues) {
    int64_t n = a.rows;
    /* The least allowed, and room for blocked steps. */
    int64_t work_size = (vectors ? 2 * n * n : 0) + 128 * n;
    if (work_size > INT_MAX)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "an eigendecomposition of %" PRId64 " rows is past LAPACK's limit of 32,700",
                    n);
    int *integers;
    ALLOCATE(context, arena, integers, 5 * n + 3);
    Matrix work;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, 1, work_size, &work));
    int info = 0;
    BLAS(dsyevd_)
    (vectors ? "V" : "N", "L", SIZE(n), a.data, SIZE(a.row_stride), eigenvalues, work.data,
     SIZE(work_size), integers, SIZE(5 * n + 3), &info, 1, 1);
    if (info != 0)
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the eigendecomposition did not converge");
    return MERCER_OK;
}

mercer_status blas_diagonalise(mercer_context *context, Matrix a, bool vectors,
                               double *eigenvalues) {
    Arena arena = {0};
    return arena_finish(&arena, diagonalise(context, &arena, a, vectors, eigenvalues));
}
