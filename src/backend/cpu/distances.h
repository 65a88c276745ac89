/* Keeps distances right far from the origin.
 *
 * A distance s is first computed from centred, scaled coordinates, and a squared one by expanding
 * the square. Its error is a few roundings of N, the sum of the two points' norms. That is harmless
 *
 *   - if s >= N / CLOSE: s then keeps all but a few bits, and no profile magnifies that;
 *   - if N <= safe_norms, as the profile's slope is at most 1. The exception is exp(-sqrt(s)),
 *     whose slope is 1 / (2 sqrt(s)): it needs N <= safe_norms sqrt(s).
 *
 * Other pairs are computed again from the differences of the raw values, in float64. The choice
 * depends on the pair alone, so K(x, x) is exactly symmetric however it is tiled. */
#ifndef MERCER_BACKEND_CPU_DISTANCES_H
#define MERCER_BACKEND_CPU_DISTANCES_H

#include "backend/cpu/tile.h"

#define CLOSE 8

/* The distances from one embedded point to a vector of them. */
INLINE Vector direct_distances(const Leaf *leaf, const double *x, const double *y) {
    double sums[LANES] = {0};
    for (int64_t k = 0; k < leaf->depth; k++) {
        double steps[LANES] = {0};
        if (leaf->mixing) {
            for (int64_t m = 0; m < leaf->depth; m++)
#pragma omp simd
                for (int64_t lane = 0; lane < LANES; lane++)
                    steps[lane] +=
                        (x[m * GROUP] - y[m * GROUP + lane]) * leaf->mixing[k * leaf->depth + m];
        } else {
            double scale = leaf->scales ? leaf->scales[k] : 1;
#pragma omp simd
            for (int64_t lane = 0; lane < LANES; lane++)
                steps[lane] = (x[k * GROUP] - y[k * GROUP + lane]) * scale;
        }
        if (leaf->statistic == STATISTIC_L1) {
#pragma omp simd
            for (int64_t lane = 0; lane < LANES; lane++)
                sums[lane] += fabs(steps[lane]);
        } else {
#pragma omp simd
            for (int64_t lane = 0; lane < LANES; lane++)
                sums[lane] += steps[lane] * (steps[lane] / 2);
        }
    }
    Real distances[LANES];
#pragma omp simd
    for (int64_t lane = 0; lane < LANES; lane++)
        distances[lane] = (Real)(sums[lane] < REAL_MAX / 4 ? sums[lane] : REAL_MAX / 4);
    return vector_load(distances);
}

static void repair_distances(const Tile *tile, int index, TileRow *restrict values) {
    const Leaf *leaf = &tile->x->program->leaves[index];
    const LeafPoints *x = &tile->x->leaves[index];
    const LeafPoints *y = &tile->y->leaves[index];
    if (!y->embedded)
        return;
    bool cusp = leaf->profile == PROFILE_MATERN12;
    Real safe = (Real)y->safe_norms;
    const Real *y_norms = (const Real *)y->norms + tile->column;
    for (int64_t i = 0; i < tile->rows; i++) {
        Real norm = ((const Real *)x->norms)[tile->row + i];
        if (!may_need_repair(leaf, x, norm) || (!cusp && norm + (Real)y->largest_norm <= safe))
            continue;
        const double *point = x->embedded + packed_offset(tile->row + i, leaf->depth);
        for (int64_t v = 0; v < tile->vectors; v++) {
            Vector norms = norm + vector_load(y_norms + v * LANES);
            Vector unsafe = cusp ? norms * norms * (1 / (safe * safe)) : (norms - safe) * REAL_MAX;
            Vector limit = vector_min(norms / CLOSE, unsafe);
            if (!vector_any_less(values[i][v], limit))
                continue;
            const double *others =
                y->embedded + packed_offset(tile->column + v * LANES, leaf->depth);
            values[i][v] = vector_if_positive(limit - values[i][v],
                                              direct_distances(leaf, point, others), values[i][v]);
        }
    }
}

#endif
