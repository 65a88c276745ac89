/* What the parts of the CPU back end share.
 *
 * K is cut into square blocks, which threads take (job.c). A variant of the engine, one source
 * compiled for each precision and instruction set, computes a block a tile at a time (variant.c).
 * It reads points that were packed once, in a layout that suits both sides of K (points.c), or as
 * lists of their non-zeros if those are few (sparse.h). */
#ifndef MERCER_BACKEND_CPU_CPU_H
#define MERCER_BACKEND_CPU_CPU_H

#include "backend/backend.h"

enum {
    /* Points are packed in groups that fill a cache line with one coordinate each: coordinate k of
     * point i is entry ((i / group) depth + k) group + i % group. Zeros pad the last group. */
    GROUP_BYTES = 64,

    /* Sums over coordinates restart this often, for the cache and to bound their rounding. */
    DEPTH_STEP = 128
};

/* Packing a coordinate takes as long as this many operations in a tile. */
static const double PACKING_COST = 50;

/* Norms stay finite. A point this far out is far from all others, or is measured directly. */
static inline double farthest_coordinate(Precision precision) {
    return precision == MERCER_FLOAT32 ? 1e15 : 1e140;
}

typedef struct LeafPoints {
    struct SparsePoints *sparse; /* or NULL; with it, values are packed as sparse.h says */
    void *coordinates;           /* packed; for a distance, taken from the centre */
    void *norms;                 /* |e|^2 / 2 of each point, or sum |e_k| for the L1 distance */

    /* For a distance: see distances.h. */
    const double *centre;
    double largest_norm;
    double safe_norms;

    /* Uncentred and untransformed. Packed for a distance, or NULL if no pair can need them; plain
     * rows for a callback. */
    double *embedded;
} LeafPoints;

/* Whether a point of this norm can be in a pair that distances.h repairs. Such a pair is close, so
 * each of its points holds over a quarter of the norms. */
static inline bool may_need_repair(const Leaf *leaf, const LeafPoints *points, double norm) {
    return leaf->profile == PROFILE_MATERN12 || 4 * norm > points->safe_norms;
}

/* A part of K(x, y), at most block_size square; but `store` takes any width unless `lower`. */
typedef struct Block {
    const Points *x, *y;
    int64_t row, column, rows, columns;
    bool lower;           /* entries above the block's diagonal are not needed */
    void *scratch;        /* the thread's own */
    struct Panel *panels; /* likewise, for each leaf; NULL if none is sparse */
} Block;

/* The block functions leave no message. */
typedef struct Variant {
    Precision precision;
    int64_t block_size;
    size_t (*scratch_bytes)(const Program *program);

    /* Sets the norms of the group that starts at point `first`. */
    void (*measure)(const Leaf *leaf, LeafPoints *points, int64_t first);
    void (*measure_sparse)(const Points *points, int leaf, int64_t point);

    /* out = the block. */
    mercer_status (*store)(const Block *block, Matrix out);

    /* Adds the block's share of K v to the float64 sums; with `mirror`, its transpose's too. */
    mercer_status (*multiply)(const Block *block, Matrix v, bool mirror, Matrix sums);

    void (*descend)(Matrix k, WorkingSet *set);

    /* Adds the block's share of a contraction with the weights w. The slopes have contiguous
     * columns, padded to whole groups. Only in float64. */
    void (*contract)(const Block *block, Matrix w, const Contraction *sums);
    size_t contract_bytes; /* of scratch, for each instruction */

    /* c -= the first columns of a'a, on and below the diagonal. Both are row-major, and a's rows
     * can be read up to a multiple of 16 entries. */
    void (*subtract_moments)(Matrix a, Matrix c);
} Variant;

struct Points {
    const Program *program;
    const Variant *variant;
    int64_t count;
    LeafPoints *leaves;
    double cost; /* of a kernel value: see leaf_cost */

    /* After packing, only a precomputed kernel reads these. */
    Matrix source;
    int64_t *source_rows; /* of selected points; otherwise NULL */
};

static inline int64_t padded_count(const Points *points) {
    return round_up(points->count, GROUP_BYTES / precision_size(points->variant->precision));
}

static inline int64_t source_row(const Points *points, int64_t i) {
    return points->source_rows ? points->source_rows[i] : i;
}

/* The variant for this CPU, or the one that MERCER_ISA names. */
mercer_status cpu_variant(mercer_context *context, Precision precision, const Variant **variant);

mercer_status cpu_prepare(mercer_context *context, Arena *arena, const Program *program, Matrix x,
                          Precision precision, const Points *partner, const Points **points);
mercer_status cpu_select(mercer_context *context, Arena *arena, const Points *points,
                         const int64_t *indices, int64_t count, const Points **chosen);
mercer_status cpu_store(mercer_context *context, const Points *x, const Points *y, int64_t row,
                        int64_t column, Matrix out);
mercer_status cpu_multiply(mercer_context *context, const Points *x, const Points *y, Matrix v,
                           Matrix out);
mercer_status cpu_diagonal(mercer_context *context, const Points *x, Matrix out);

mercer_status cpu_contract(mercer_context *context, const Points *x, const Points *y,
                           const Matrix *panels, int64_t panel_count, const Contraction *out);

mercer_status cpu_factor_pivoted(mercer_context *context, Matrix a, double tolerance,
                                 int64_t *order, int64_t *rank);

extern const DenseOperations CPU_DENSE;

#endif
