/* A leaf's pair statistic over a tile of sparse points: see sparse.h. */
#ifndef MERCER_BACKEND_CPU_OVERLAPS_H
#define MERCER_BACKEND_CPU_OVERLAPS_H

#include "backend/cpu/distances.h"
#include "backend/cpu/sparse.h"
#include "kernel/coordinates.h"

/* A panel is cut into strips whose sums fill some registers. Each holds all common coordinates. */
#define STRIP_VECTORS ((int64_t)12)
#define STRIP_POINTS (STRIP_VECTORS * LANES)
#define FOR_STRIP(v) UNROLL for (int64_t v = 0; (v) < STRIP_VECTORS; (v)++)

typedef Vector PanelRow[STRIP_VECTORS];

/* A counting sort by bucket. */
static void index_rare(const LeafPoints *y, int64_t total, Panel *panel) {
    const Stretch *stretches = y->sparse->stretches + panel->first;
    const uint32_t *keys = y->sparse->keys;
    int bits = panel->bits = hash_bits(total);
    int64_t *buckets = panel->buckets;
    memset(buckets, 0, (((size_t)1 << bits) + 1) * sizeof *buckets);
    for (int64_t j = 0; j < panel->count; j++)
        for (int64_t k = stretches[j].rare; k < stretches[j].end; k++)
            buckets[hash_bucket(keys[k], bits)]++;
    for (int64_t bucket = 0; bucket < (int64_t)1 << bits; bucket++)
        buckets[bucket + 1] += buckets[bucket];
    for (int64_t j = 0; j < panel->count; j++)
        for (int64_t k = stretches[j].rare; k < stretches[j].end; k++)
            panel->rare[--buckets[hash_bucket(keys[k], bits)]] =
                (RareEntry){keys[k], (uint32_t)j, ((const Real *)y->coordinates)[k]};
}

static void fill_panel(const LeafPoints *y, Panel *panel) {
    int64_t depth = y->sparse->layout->common_count;
    const uint32_t *keys = y->sparse->keys;
    int64_t rare = 0;
    for (int64_t j = 0; j < panel->count; j++) {
        Real *strip = (Real *)panel->common + j / STRIP_POINTS * STRIP_POINTS * depth;
        if (j % STRIP_POINTS == 0)
            memset(strip, 0, (size_t)depth * sizeof(PanelRow));
        Stretch own = y->sparse->stretches[panel->first + j];
        for (int64_t k = own.start; k < own.rare; k++)
            strip[keys[k] * STRIP_POINTS + j % STRIP_POINTS] = ((const Real *)y->coordinates)[k];
        rare += own.end - own.rare;
    }
    panel->bits = 0;
    if (rare > 0)
        index_rare(y, rare, panel);
}

/* Makes the panels hold the block's columns, unless they do already. */
static void load_panels(const Block *block) {
    for (int i = 0; i < block->y->program->leaf_count; i++) {
        if (!block->y->leaves[i].sparse)
            continue;
        Panel *panel = &block->panels[i];
        if (panel->first == block->column && panel->count == block->columns)
            continue;
        panel->first = block->column;
        panel->count = block->columns;
        fill_panel(&block->y->leaves[i], panel);
    }
}

INLINE Real overlap_scalar_step(Statistic statistic, Real sum, Real e, Real f) {
    return overlap_step(statistic, vector_all(sum), vector_all(e), vector_all(f))[0];
}

INLINE void sum_common(Statistic statistic, const Tile *tile, int index, TileRow *restrict values) {
    const LeafPoints *x = &tile->x->leaves[index];
    const Stretch *stretches = x->sparse->stretches + tile->row;
    const uint32_t *keys = x->sparse->keys;
    const Real *coordinates = x->coordinates;
    const PanelRow *strip = tile->panels[index].common;
    for (int64_t first = 0; first < tile->vectors; first += STRIP_VECTORS) {
        for (int64_t i = 0; i < tile->rows; i++) {
            PanelRow sums;
            FOR_STRIP (v) {
                sums[v] = vector_all(0);
            }
            for (int64_t k = stretches[i].start; k < stretches[i].rare; k++) {
                const Vector *row = strip[keys[k]];
                FOR_STRIP (v) {
                    sums[v] = overlap_step(statistic, sums[v], vector_all(coordinates[k]), row[v]);
                }
            }
            FOR_STRIP (v) {
                values[i][first + v] = sums[v];
            }
        }
        strip += x->sparse->layout->common_count;
    }
}

INLINE void add_rare(Statistic statistic, const LeafPoints *x, Stretch own, const Panel *panel,
                     Real *restrict sums) {
    for (int64_t k = own.rare; k < own.end; k++) {
        uint32_t key = x->sparse->keys[k];
        const int64_t *bucket = &panel->buckets[hash_bucket(key, panel->bits)];
        Real e = ((const Real *)x->coordinates)[k];
        for (const RareEntry *f = panel->rare + bucket[0]; f < panel->rare + bucket[1]; f++)
            if (f->key == key)
                sums[f->point] = overlap_scalar_step(statistic, sums[f->point], e, (Real)f->value);
    }
}

static bool is_long(const Points *points, int index, int64_t i) {
    Stretch own = points->leaves[index].sparse->stretches[i];
    return own.end - own.start > longest_sum(points->program, points->variant->precision);
}

static void take_pair_directly(const Tile *tile, int index, int64_t i, int64_t j, Real *row) {
    const Leaf *leaf = &tile->x->program->leaves[index];
    const LeafPoints *x = &tile->x->leaves[index], *y = &tile->y->leaves[index];
    double direct = sparse_direct(leaf, x, tile->row + i, y, tile->column + j);
    Real norms =
        ((const Real *)x->norms)[tile->row + i] + ((const Real *)y->norms)[tile->column + j];
    row[j] =
        leaf_is_distance(leaf) || leaf->statistic == STATISTIC_CHI2
            ? (Real)fmin(direct, REAL_MAX / 8)
            : statistic_finish(leaf->statistic, vector_all((Real)direct), vector_all(norms))[0];
}

/* As distances.h does, but a pair at a time. */
static void repair_row(const Tile *tile, int index, int64_t i, Vector *row) {
    const Leaf *leaf = &tile->x->program->leaves[index];
    const LeafPoints *y = &tile->y->leaves[index];
    Real norm = ((const Real *)tile->x->leaves[index].norms)[tile->row + i];
    if (!row_may_need_repair(leaf, y, norm))
        return;
    for (int64_t v = 0; v < tile->vectors; v++) {
        Vector norms = norm + vector_load((const Real *)y->norms + tile->column + v * LANES);
        Vector doubts =
            doubt(row[v], norms, (Real)y->safe_norms, leaf->profile == PROFILE_MATERN12);
        if (!vector_any_less(vector_all(0), doubts))
            continue;
        for (int64_t j = v * LANES; j < min_int64((v + 1) * LANES, tile->columns); j++)
            if (doubts[j % LANES] > 0)
                take_pair_directly(tile, index, i, j, (Real *)row);
    }
}

INLINE void sum_overlaps(Statistic statistic, const Tile *tile, int index,
                         TileRow *restrict values) {
    const LeafPoints *x = &tile->x->leaves[index];
    const Real *y_norms = (const Real *)tile->y->leaves[index].norms + tile->column;
    const Panel *panel = &tile->panels[index];
    sum_common(statistic, tile, index, values);
    for (int64_t i = 0; i < tile->rows; i++) {
        if (panel->bits)
            add_rare(statistic, x, x->sparse->stretches[tile->row + i], panel, (Real *)values[i]);
        Real norm = ((const Real *)x->norms)[tile->row + i];
        int64_t vectors = statistic == STATISTIC_DOT ? 0 : tile->vectors;
        _Pragma("GCC unroll 4") for (int64_t v = 0; v < vectors; v++) values[i][v] =
            overlap_finish(statistic, values[i][v], norm + vector_load(y_norms + v * LANES));
        if (statistic != STATISTIC_DOT && statistic != STATISTIC_TANIMOTO)
            repair_row(tile, index, i, values[i]);
        if (is_long(tile->x, index, tile->row + i))
            for (int64_t j = 0; j < tile->columns; j++)
                if (is_long(tile->y, index, tile->column + j))
                    take_pair_directly(tile, index, i, j, (Real *)values[i]);
    }
}

/* Each case compiles to a loop of its own. */
static void compute_overlaps(const Tile *tile, int index, TileRow *restrict values) {
    switch (tile->x->program->leaves[index].statistic) {
    case STATISTIC_SQUARED:
        sum_overlaps(STATISTIC_SQUARED, tile, index, values);
        break;
    case STATISTIC_L1:
        sum_overlaps(STATISTIC_L1, tile, index, values);
        break;
    case STATISTIC_CHI2:
        sum_overlaps(STATISTIC_CHI2, tile, index, values);
        break;
    case STATISTIC_TANIMOTO:
        sum_overlaps(STATISTIC_TANIMOTO, tile, index, values);
        break;
    default:
        sum_overlaps(STATISTIC_DOT, tile, index, values);
    }
}

/* Half a point's overlap with itself, summed as a pair's is. */
static void measure_sparse(const Points *points, int index, int64_t i) {
    const Leaf *leaf = &points->program->leaves[index];
    const LeafPoints *x = &points->leaves[index];
    Stretch own = x->sparse->stretches[i];
    int64_t step = is_long(points, index, i) ? DEPTH_STEP : own.end - own.start;
    double total = 0;
    for (int64_t start = own.start; start < own.end; start += step) {
        Real sum = 0;
        for (int64_t k = start; k < min_int64(start + step, own.end); k++) {
            Real e = ((const Real *)x->coordinates)[k];
            sum = overlap_scalar_step(leaf->statistic, sum, e, e);
        }
        total += sum;
    }
    if (leaf->statistic == STATISTIC_TANIMOTO && is_long(points, index, i))
        total = sparse_direct(leaf, x, i, x, i);
    ((Real *)x->norms)[i] = (Real)total * overlap_weight(leaf->statistic) / 2;
}

#endif
