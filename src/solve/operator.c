#include "solve/operator.h"

#include "solve/columns.h"

typedef struct Shifted {
    const Operator *k;
    const double *scales;
    const double *shifts;
} Shifted;

static mercer_status apply_scaled(mercer_context *context, Arena *arena, const Shifted *a, Matrix v,
                                  Matrix out) {
    Matrix scaled = v;
    if (a->scales) {
        TRY(matrix_duplicate(context, arena, v, &scaled));
        scale_rows(scaled, a->scales);
    }
    TRY(map_apply(context, a->k->map, scaled, out));
    scale_rows(out, a->scales);
    for (int64_t i = 0; i < v.rows; i++)
        for (int64_t k = i * v.columns; k < (i + 1) * v.columns; k++)
            entries(out)[k] += a->shifts[i] * entries(v)[k];
    return MERCER_OK;
}

static mercer_status apply_shifted(mercer_context *context, void *self, Matrix v, Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, apply_scaled(context, &arena, self, v, out));
}

static mercer_status store_shifted(mercer_context *context, void *self, int64_t row, int64_t column,
                                   Matrix out) {
    const Shifted *a = self;
    const DenseOperations *dense = a->k->backend->dense;
    TRY(a->k->store(context, a->k->map.self, row, column, out));
    if (a->scales)
        TRY(dense->scale(context, out, a->scales + row, a->scales + column));
    int64_t first = max_int64(row, column);
    int64_t count = min_int64(row + out.rows, column + out.columns) - first;
    if (count <= 0)
        return MERCER_OK;
    return dense->shift(context, matrix_block(out, first - row, first - column, count, count),
                        a->shifts + first);
}

static mercer_status create(mercer_context *context, Arena *arena, const Operator *k,
                            const double *scales, const double *shifts, Operator *shifted) {
    Shifted *self;
    double *diagonal;
    ALLOCATE(context, arena, self, 1);
    ALLOCATE(context, arena, diagonal, k->size);
    *self = (Shifted){k, scales, shifts};
    for (int64_t i = 0; i < k->size; i++)
        diagonal[i] = k->diagonal[i] * (scales ? scales[i] * scales[i] : 1) + shifts[i];
    *shifted = *k;
    shifted->map = (LinearMap){apply_shifted, self};
    shifted->store = store_shifted;
    shifted->diagonal = diagonal;
    return MERCER_OK;
}

mercer_status operator_shifted(mercer_context *context, Arena *arena, const Operator *k,
                               const double *scales, double shift, Operator *shifted) {
    double *shifts;
    ALLOCATE(context, arena, shifts, k->size);
    matrix_fill(mercer_matrix_float64(shifts, k->size, 1), shift);
    return create(context, arena, k, scales, shifts, shifted);
}

mercer_status operator_with_noise(mercer_context *context, Arena *arena, const Operator *k,
                                  const double *noise, Operator *noisy) {
    return create(context, arena, k, NULL, noise, noisy);
}
