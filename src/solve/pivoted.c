#include "solve/pivoted.h"

#include <math.h>

mercer_status pivoted_factor(mercer_context *context, Arena *arena, const Operator *k,
                             double tolerance, Pivoted *pivoted) {
    const Backend *backend = k->backend;
    int64_t n = k->size, rank;
    double *scales, *chosen_scales;
    ALLOCATE(context, arena, scales, n);
    ALLOCATE(context, arena, chosen_scales, n);
    ALLOCATE(context, arena, pivoted->rows, n);
    for (int64_t i = 0; i < n; i++)
        scales[i] = k->diagonal[i] >= DBL_MIN ? 1 / sqrt(k->diagonal[i]) : 0;
    Operator scaled;
    Matrix a, inverse;
    TRY(operator_shifted(context, arena, k, scales, 0, &scaled));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, n, n, &a));
    TRY(scaled.store(context, scaled.map.self, 0, 0, a));
    a = matrix_transposed(a); /* by columns, for which LAPACK's lower triangle is the quicker */
    TRY(backend->dense->factor_pivoted(context, a, tolerance, pivoted->rows, &rank));
    pivoted->rank = rank;
    if (rank == 0)
        return MERCER_OK;

    for (int64_t i = 0; i < rank; i++)
        chosen_scales[i] = scales[pivoted->rows[i]];
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, rank, rank, &inverse));
    TRY(backend->copy(context, (Matrix){&(double){0}, rank, rank, 0, 0, MERCER_FLOAT64}, inverse));
    TRY(backend->dense->shift(context, inverse, chosen_scales));
    pivoted->whitener = matrix_transposed(inverse);
    return backend->dense->solve_triangular(context, matrix_block(a, 0, 0, rank, rank), true,
                                            inverse);
}
