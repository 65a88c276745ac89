/* A leaf's points, when most of their coordinates are at the centre.
 *
 * A statistic is then a sum over the coordinates that both points have, and the two norms. The
 * common coordinates of a block of y are spread into a dense panel, whose rows each non-zero of x
 * scales and adds. The rare ones, of which there may be millions, are found in a hash table of the
 * block's entries (overlaps.h).
 *
 * Every sum takes the common coordinates and then the rare, each in rising order. Which are which
 * is settled once, for a set of points and all its partners (sparse_layout.c). So a pair's value
 * does not depend on the side that either point is on, and equal points are at a distance of 0. */
#ifndef MERCER_BACKEND_CPU_SPARSE_H
#define MERCER_BACKEND_CPU_SPARSE_H

#include "backend/cpu/cpu.h"

enum {
    MAX_COMMON = 1024, /* a panel stays in the second cache */

    /* A common coordinate's key is its row in a panel. A rare one's is this much above its index.
     */
    FIRST_RARE_KEY = MAX_COMMON
};

/* Which of 2^bits buckets a number goes to. */
static inline uint32_t hash_bucket(uint32_t number, int bits) {
    return number * UINT32_C(0x9e3779b1) >> (32 - bits);
}

/* For a table that is at most half full. */
static inline int hash_bits(int64_t count) {
    return 65 - __builtin_clzll((unsigned long long)count + 1);
}

/* A hash table of numbers that are not 0, by coordinate. */
typedef struct CoordinateTable {
    struct {
        uint32_t coordinate, number;
    } * cells;
    int bits;
} CoordinateTable;

/* The coordinate's cell, or the free one where it would go. */
static inline uint32_t table_find(CoordinateTable table, uint32_t coordinate) {
    uint32_t cell = hash_bucket(coordinate, table.bits);
    while (table.cells[cell].number && table.cells[cell].coordinate != coordinate)
        cell = (cell + 1) & (((uint32_t)1 << table.bits) - 1);
    return cell;
}

typedef struct SparseLayout {
    int64_t common_count;
    int64_t coordinates[MAX_COMMON]; /* the common ones, rising */
    CoordinateTable keys;            /* theirs, plus 1 */

    /* The centre, which is 0 in every rare coordinate, and the keys at which it is not. */
    double centre[MAX_COMMON];
    uint32_t moved[MAX_COMMON + 1];

    double nonzeros, rare_nonzeros; /* of a typical point */
} SparseLayout;

static inline int64_t key_coordinate(const SparseLayout *layout, uint32_t key) {
    return key < FIRST_RARE_KEY ? layout->coordinates[key] : key - FIRST_RARE_KEY;
}

static inline double key_centre(const SparseLayout *layout, uint32_t key) {
    return key < FIRST_RARE_KEY ? layout->centre[key] : 0;
}

/* Where a point's entries lie: the common ones, then the rare. */
typedef struct Stretch {
    int64_t start, rare, end;
} Stretch;

/* Selections share all but the stretches. The entries' coordinates and embedded values are in the
 * LeafPoints. */
typedef struct SparsePoints {
    const SparseLayout *layout;
    Stretch *stretches;
    uint32_t *keys;
    int64_t longest;   /* the most entries of a point */
    int64_t most_rare; /* in a block of points */
} SparsePoints;

/* The most terms that one running sum may have. Pairs of longer points are summed in steps. */
static inline int64_t longest_sum(const Program *program, Precision precision) {
    return precision == MERCER_FLOAT64 ? 64 * DEPTH_STEP : (program->rough ? 16 : 1) * DEPTH_STEP;
}

typedef struct RareEntry {
    uint32_t key, point;
    double value;
} RareEntry;

/* A thread's copy of a block of y's points for one leaf. */
typedef struct Panel {
    int64_t first, count; /* the points that it holds */
    void *common;
    RareEntry *rare;  /* bucket by bucket */
    int64_t *buckets; /* where each starts */
    int bits;         /* 0 if there are no rare entries */
} Panel;

/* Sets *layout to NULL if the leaf's points are better packed densely. */
mercer_status sparse_choose_layout(mercer_context *context, Arena *arena, const Program *program,
                                   const Leaf *leaf, Matrix x, Precision precision,
                                   const SparseLayout **layout);

/* Finds the points' keys and embedded values, which suit any precision. */
mercer_status sparse_embed(mercer_context *context, Arena *arena, const Leaf *leaf, Matrix x,
                           const SparseLayout *layout, LeafPoints *packed);

/* Adds their coordinates and norms, in the variant's precision. */
mercer_status sparse_pack(mercer_context *context, Arena *arena, const Points *points, int index);

/* Replaces the chosen leaf's copy of the originals' stretches by its own. */
mercer_status sparse_select(mercer_context *context, Arena *arena, const Points *chosen, int index,
                            const int64_t *indices);

/* Empty panels for y, leaf by leaf and thread by thread; or NULL if no leaf is sparse. */
mercer_status panels_create(mercer_context *context, Arena *arena, const Points *y, int threads,
                            Panel **panels);

/* A pair's statistic from the raw values, in float64; for Tanimoto's, the dot product. */
double sparse_direct(const Leaf *leaf, const LeafPoints *x, int64_t i, const LeafPoints *y,
                     int64_t j);

#endif
