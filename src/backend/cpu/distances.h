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

/* Direct distances are taken a run of points at a time, to keep several sums in flight. */
#define RUN_WIDES 4
#define RUN_VECTORS (RUN_WIDES * WIDE_LANES / LANES)
#define FOR_RUN(w) UNROLL for (int64_t w = 0; (w) < RUN_WIDES; (w)++)

typedef struct Run {
    const double *points[RUN_WIDES]; /* the first coordinate of each vector of embedded points */
} Run;

INLINE Run run_at(const Tile *tile, int index, int64_t first_vector) {
    Run run;
    FOR_RUN (w) {
        int64_t j =
            min_int64(first_vector * LANES + w * WIDE_LANES, tile->vectors * LANES - WIDE_LANES);
        run.points[w] = tile->y->leaves[index].embedded +
                        packed_offset(tile->column + j, tile->x->program->leaves[index].depth);
    }
    return run;
}

INLINE Wide difference(const double *x, const double *y, int64_t k) {
    Wide others;
    memcpy(&others, y + k * GROUP, sizeof others);
    return x[k * GROUP] - others;
}

INLINE void direct_distances(const Leaf *leaf, const double *x, Run y, Vector *distances) {
    Wide sums[RUN_WIDES] = {0};
    bool l1 = leaf->statistic == STATISTIC_L1;
    for (int64_t k = 0; k < leaf->depth; k++) {
        Wide steps[RUN_WIDES] = {0};
        for (int64_t m = 0; leaf->mixing && m < leaf->depth; m++) {
            FOR_RUN (w) {
                steps[w] += difference(x, y.points[w], m) * leaf->mixing[k * leaf->depth + m];
            }
        }
        FOR_RUN (w) {
            Wide step =
                leaf->mixing ? steps[w] : difference(x, y.points[w], k) * leaf_scale(leaf, k);
            sums[w] += l1 ? (Wide)((WideBits)step & UINT64_MAX >> 1) : step * step;
        }
    }
    UNROLL for (int64_t v = 0; v < RUN_VECTORS; v++) {
        Vector sum = vector_narrow(sums + v * LANES / WIDE_LANES);
        distances[v] = vector_min(sum, vector_all(REAL_MAX / 4)) * (l1 ? 1 : (Real)0.5);
    }
}

INLINE const double *embedded_row(const Tile *tile, int index, int64_t i) {
    return tile->x->leaves[index].embedded +
           packed_offset(tile->row + i, tile->x->program->leaves[index].depth);
}

/* With few coordinates, so many pairs are close that it is quicker to take all directly. */
static bool all_direct(const Tile *tile, int index) {
    return tile->y->leaves[index].embedded && tile->x->program->leaves[index].depth <= 3;
}

static void take_distances_directly(const Tile *tile, int index, TileRow *restrict values) {
    Leaf leaf = tile->x->program->leaves[index];
    for (int64_t v = 0; v < tile->vectors; v += RUN_VECTORS) {
        Run run = run_at(tile, index, v);
        for (int64_t i = 0; i < tile->rows; i++) {
            Vector direct[RUN_VECTORS];
            direct_distances(&leaf, embedded_row(tile, index, i), run, direct);
            UNROLL for (int64_t w = 0; w < RUN_VECTORS; w++) {
                values[i][v + w] = direct[w];
            }
        }
    }
}

/* Positive where a pair's distance cannot be trusted. */
INLINE Vector doubt(Vector distance, Vector norms, Real safe, bool cusp) {
    Vector unsafe = cusp ? norms * norms * (1 / (safe * safe)) : (norms - safe) * REAL_MAX;
    return vector_min(norms / CLOSE, unsafe) - distance;
}

INLINE bool row_may_need_repair(const Leaf *leaf, const LeafPoints *y, Real norm) {
    return may_need_repair(leaf, y, norm) && (leaf->profile == PROFILE_MATERN12 ||
                                              norm + (Real)y->largest_norm > (Real)y->safe_norms);
}

static void repair_distances(const Tile *tile, int index, TileRow *restrict values) {
    Leaf leaf = tile->x->program->leaves[index];
    const LeafPoints *y = &tile->y->leaves[index];
    if (!y->embedded)
        return;
    bool cusp = leaf.profile == PROFILE_MATERN12;
    Real safe = (Real)y->safe_norms;
    const Real *x_norms = (const Real *)tile->x->leaves[index].norms + tile->row;
    const Real *y_norms = (const Real *)y->norms + tile->column;
    for (int64_t i = 0; i < tile->rows; i++) {
        Real norm = x_norms[i];
        if (!row_may_need_repair(&leaf, y, norm))
            continue;
        for (int64_t v = 0; v < tile->vectors; v += RUN_VECTORS) {
            Vector doubts[RUN_VECTORS];
            Vector most = vector_all(0);
            UNROLL for (int64_t w = 0; w < RUN_VECTORS; w++) {
                int64_t at = min_int64(v + w, tile->vectors - 1);
                doubts[w] =
                    doubt(values[i][at], norm + vector_load(y_norms + at * LANES), safe, cusp);
                most = vector_max(most, doubts[w]);
            }
            if (!vector_any_less(vector_all(0), most))
                continue;
            Vector direct[RUN_VECTORS];
            direct_distances(&leaf, embedded_row(tile, index, i), run_at(tile, index, v), direct);
            UNROLL for (int64_t w = 0; w < RUN_VECTORS; w++) {
                values[i][v + w] = vector_if_positive(doubts[w], direct[w], values[i][v + w]);
            }
        }
    }
}

#endif
