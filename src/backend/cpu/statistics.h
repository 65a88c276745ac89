/* A leaf's pair statistic over a tile: a matrix product, or a loop of the same shape. */
#ifndef MERCER_BACKEND_CPU_STATISTICS_H
#define MERCER_BACKEND_CPU_STATISTICS_H

#include "backend/cpu/tile.h"

typedef Vector Patch[PATCH_ROWS][PATCH_VECTORS];

#define FOR_PATCH(i, v)                                                                            \
    UNROLL for (int64_t i = 0; (i) < PATCH_ROWS; (i)++)                                            \
        UNROLL for (int64_t v = 0; (v) < PATCH_VECTORS; (v)++)

INLINE void sum_patch(Statistic statistic, const Real *x, const Real *const y[PATCH_VECTORS],
                      int64_t steps, Patch sums) {
    FOR_PATCH (i, v) {
        sums[i][v] = vector_all(0);
    }
    int64_t k = 0;
    do {
        FOR_PATCH (i, v) {
            sums[i][v] =
                statistic_step(statistic, sums[i][v], vector_all(x[k + i]), vector_load(y[v] + k));
        }
        k += GROUP;
    } while (k < steps * GROUP);
}

/* Adds coordinates `start` to `end` to a column of patches, which all read the same points of y. */
INLINE void sum_panel(Statistic statistic, const Tile *tile, int index, int64_t start, int64_t end,
                      int64_t first_vector, TileRow *values) {
    int64_t depth = tile->x->program->leaves[index].depth;
    const LeafPoints *x = &tile->x->leaves[index];
    const LeafPoints *y = &tile->y->leaves[index];
    const Real *y_coordinates[PATCH_VECTORS];
    const Real *y_norms[PATCH_VECTORS];
    UNROLL for (int64_t v = 0; v < PATCH_VECTORS; v++) {
        int64_t column = tile->column + min_int64(first_vector + v, tile->vectors - 1) * LANES;
        y_coordinates[v] =
            (const Real *)y->coordinates + packed_offset(column, depth) + start * GROUP;
        y_norms[v] = (const Real *)y->norms + column;
    }
    for (int64_t first_row = 0; first_row < tile->rows; first_row += PATCH_ROWS) {
        int64_t row = tile->row + first_row;
        const Real *x_norms = (const Real *)x->norms + row;
        Patch sums;
        sum_patch(statistic,
                  (const Real *)x->coordinates + packed_offset(row, depth) + start * GROUP,
                  y_coordinates, end - start, sums);
        if (start > 0) {
            FOR_PATCH (i, v) {
                sums[i][v] += values[first_row + i][first_vector + v];
            }
        }
        if (end == depth) {
            FOR_PATCH (i, v) {
                sums[i][v] =
                    statistic_finish(statistic, sums[i][v], x_norms[i] + vector_load(y_norms[v]));
            }
        }
        FOR_PATCH (i, v) {
            values[first_row + i][first_vector + v] = sums[i][v];
        }
    }
}

INLINE void sum_tile(Statistic statistic, const Tile *tile, int index, TileRow *restrict values) {
    int64_t depth = tile->x->program->leaves[index].depth;
    for (int64_t start = 0; start < depth; start += DEPTH_STEP)
        for (int64_t v = 0; v < tile->vectors; v += PATCH_VECTORS)
            sum_panel(statistic, tile, index, start, min_int64(start + DEPTH_STEP, depth), v,
                      values);
}

/* The sums run in the same order as sum_tile's, so equal points are at a distance of exactly 0. */
static void measure_group(const Leaf *leaf, LeafPoints *points, int64_t first) {
    bool l1 = leaf->statistic == STATISTIC_L1;
    for (int64_t point = first; point < first + GROUP; point += LANES) {
        const Real *coordinates =
            (const Real *)points->coordinates + packed_offset(point, leaf->depth);
        Vector total = vector_all(0);
        for (int64_t start = 0; start < leaf->depth; start += DEPTH_STEP) {
            Vector sum = vector_all(0);
            for (int64_t k = start; k < min_int64(start + DEPTH_STEP, leaf->depth); k++) {
                Vector e = vector_load(coordinates + k * GROUP);
                sum = l1 ? sum + vector_abs(e) : vector_fma(e, e, sum);
            }
            total += sum;
        }
        vector_store((Real *)points->norms + point, l1 ? total : total / 2);
    }
}

#endif
