/* LAPACK's Cholesky with diagonal pivoting. */
#include "backend/cpu/blas.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/fortran.h"
#include "backend/cpu/subnormals.h"

extern void BLAS(dpstrf_)(Flag, Size, double *, Size, int *, int *, const double *, double *, int *,
                          size_t);

static mercer_status factor(mercer_context *context, Arena *arena, Matrix a, double tolerance,
                            int64_t *order, int64_t *rank) {
    int *pivots, taken = 0, info = 0;
    double *work, n = (double)a.rows;
    ALLOCATE(context, arena, pivots, a.rows);
    ALLOCATE(context, arena, work, 2 * a.rows);
    blas_enter(context_threads(context, n * n * n / 100));
    FloatMode mode = flush_subnormals();
    BLAS(dpstrf_)
    (triangle(a, true), SIZE(a.rows), a.data, SIZE(leading_size(a)), pivots, &taken, &tolerance,
     work, &info, 1);
    float_mode_restore(mode);
    blas_leave();
    *rank = taken;
    for (int64_t i = 0; i < taken; i++)
        order[i] = pivots[i] - 1;
    return MERCER_OK;
}

mercer_status cpu_factor_pivoted(mercer_context *context, Matrix a, double tolerance,
                                 int64_t *order, int64_t *rank) {
    Arena arena = {0};
    return arena_finish(&arena, factor(context, &arena, a, tolerance, order, rank));
}
