/* The sums of products of a narrow block's columns. BLAS would first pack the block again, twice.
 */
#ifndef MERCER_BACKEND_CPU_MOMENTS_H
#define MERCER_BACKEND_CPU_MOMENTS_H

#include "backend/cpu/tile.h"

INLINE void subtract_moment_patch(Matrix a, int64_t i, int64_t j, int64_t vectors, Matrix c) {
    Vector sums[PATCH_ROWS][PATCH_VECTORS] = {0};
    const Real *row = a.data;
    for (int64_t k = 0; k < a.rows; k++, row += a.row_stride) {
        UNROLL for (int64_t r = 0; r < PATCH_ROWS; r++) {
            UNROLL for (int64_t v = 0; v < vectors; v++) {
                sums[r][v] = vector_fma(vector_all(row[i + r]), vector_load(row + j + v * LANES),
                                        sums[r][v]);
            }
        }
    }
    Real patch[PATCH_ROWS][PATCH_VECTORS * LANES];
    UNROLL for (int64_t r = 0; r < PATCH_ROWS; r++) {
        UNROLL for (int64_t v = 0; v < vectors; v++) {
            vector_store(patch[r] + v * LANES, sums[r][v]);
        }
    }
    for (int64_t r = 0; r < min_int64(PATCH_ROWS, c.rows - i); r++) {
        Real *out = matrix_address(c, i + r, j);
        int64_t count = min_int64(vectors * LANES, min_int64(i + r + 1, c.columns) - j);
        for (int64_t k = 0; k < count; k++)
            out[k] -= patch[r][k];
    }
}

static void subtract_moments(Matrix a, Matrix c) {
    for (int64_t i = 0; i < c.rows; i += PATCH_ROWS) {
        int64_t end = min_int64(i + PATCH_ROWS, c.columns);
        for (int64_t j = 0; j < end; j += PATCH_VECTORS * LANES) {
            if (end - j > 2 * LANES)
                subtract_moment_patch(a, i, j, 3, c);
            else if (end - j > LANES)
                subtract_moment_patch(a, i, j, 2, c);
            else
                subtract_moment_patch(a, i, j, 1, c);
        }
    }
}

#endif
