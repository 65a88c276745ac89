/* A resolved kernel, lowered for the tile engine: a postfix program over leaves, which is
 * interpreted once per tile. A leaf is computed in three steps:
 *
 *     coordinates  e = transform(embedding(the chosen columns of x))    once per point
 *     statistic    s = statistic(e, e')                                 per pair
 *     profile      k = profile(s)                                       per pair
 */
#ifndef MERCER_KERNEL_PROGRAM_H
#define MERCER_KERNEL_PROGRAM_H

#include "base/matrix.h"

#include <mercer/kernel.h>

typedef enum Embedding {
    EMBED_IDENTITY,
    EMBED_UNIT,  /* x / |x|, and 0 for x = 0 */
    EMBED_CIRCLE /* column j becomes the two coordinates cos and sin of 2 pi x_j / period_j */
} Embedding;

typedef enum Statistic {
    STATISTIC_DOT,      /* e . e' */
    STATISTIC_SQUARED,  /* |e - e'|^2 / 2 */
    STATISTIC_L1,       /* sum |e_j - e'_j| */
    STATISTIC_CHI2,     /* sum (e_j - e'_j)^2 / (e_j + e'_j), for e >= 0 */
    STATISTIC_TANIMOTO, /* e . e' / (|e|^2 + |e'|^2 - e . e'), and 1 for two zero rows */
    STATISTIC_ONE,      /* 1; it has no coordinates */
    STATISTIC_STORED,   /* entry j of row x, against the j-th training row; no coordinates */
    STATISTIC_CALLBACK
} Statistic;

/* With a, b, c the leaf's constants and r = sqrt(s). */
typedef enum Profile {
    PROFILE_IDENTITY,    /* s */
    PROFILE_AFFINE,      /* a s + b */
    PROFILE_WHOLE_POWER, /* (a s + b)^c for a whole c >= 0 */
    PROFILE_POWER,       /* (a s + b)^c for any c > 0; NaN for a negative base */
    PROFILE_TANH,        /* tanh(a s + b) */
    PROFILE_COSINE,      /* a cos(2 pi s) */
    PROFILE_HALVING,     /* 2^-s */
    PROFILE_DECAY,       /* exp(-a s) */
    PROFILE_MATERN12,    /* exp(-r) */
    PROFILE_MATERN32,    /* (1 + r) exp(-r) */
    PROFILE_MATERN52,    /* (1 + r + r^2 / 3) exp(-r) */
    PROFILE_RATIONAL     /* (1 + s)^-a */
} Profile;

typedef struct Leaf {
    const int64_t *columns; /* or NULL for all */
    int64_t column_count;

    Embedding embedding;
    const double *periods; /* one for each column, with EMBED_CIRCLE */

    /* The transform is at most one of these. A distance always has one. */
    int64_t depth;        /* coordinates per point: column_count, twice that on the circle, or 0 */
    const double *scales; /* a factor for each coordinate, or one that all share */
    int64_t scale_count;
    const double *mixing; /* a depth x depth row-major matrix */

    Statistic statistic;
    Profile profile;
    double a, b, c;

    mercer_kernel_callback callback;
    void *user;
} Leaf;

/* Wide data has millions of columns, so nothing is spelled out that is the same for all. */
static inline int64_t leaf_column(const Leaf *leaf, int64_t j) {
    return leaf->columns ? leaf->columns[j] : j;
}

static inline double leaf_scale(const Leaf *leaf, int64_t k) {
    return leaf->scales[leaf->scale_count > 1 ? k : 0];
}

typedef enum Operation {
    OPERATION_LEAF,     /* push the leaf's tile */
    OPERATION_ADD,      /* replace the top two tiles by their sum */
    OPERATION_MULTIPLY, /* or by their product, entry by entry */
    OPERATION_SCALE     /* multiply the top tile by the factor */
} Operation;

typedef struct Instruction {
    Operation operation;
    int leaf;
    double factor;
} Instruction;

typedef struct Program {
    const Leaf *leaves;
    int leaf_count;
    const Instruction *instructions;
    int instruction_count;
    int stack_depth;   /* the most tiles alive at once */
    bool known_mercer; /* positive semi-definite by construction */
    bool rough;        /* float32 values will be refined, so they may lose another digit */
} Program;

/* Lowers a kernel that kernel_resolve made for data with `column_count` columns. The program lives
 * in the arena and does not refer to the kernel. */
mercer_status program_lower(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                            int64_t column_count, Program *program);

/* The coordinates of one point, over all leaves. */
static inline int64_t program_depth(const Program *program) {
    int64_t depth = 0;
    for (int i = 0; i < program->leaf_count; i++)
        depth += program->leaves[i].depth;
    return depth;
}

static inline bool program_uses(const Program *program, Statistic statistic) {
    for (int i = 0; i < program->leaf_count; i++)
        if (program->leaves[i].statistic == statistic)
            return true;
    return false;
}

#endif
