/* What a way of making features provides, and what the ways share. */
#ifndef MERCER_GRAM_FEATURES_METHOD_H
#define MERCER_GRAM_FEATURES_METHOD_H

#include "gram/features/map.h"
#include "kernel/tree.h"

#include <math.h>

/* The options that a method reads. */
enum {
    TAKES_DIM = 1,
    TAKES_SERIES = 2, /* order and centre */
    TAKES_AXES = 4,   /* step, low and high */
    TAKES_WAVES = 8,  /* frequencies and offsets */
    TAKES_LANDMARKS = 16
};

enum {
    DEFAULT_DIMENSION = 1000 /* of a random map */
};

/* What a map is opened from. */
typedef struct MapSource {
    State *state;
    const mercer_kernel *kernel; /* resolved */
    const Program *program;      /* its lowering, in the state's arena */
    int64_t column_count;
    Matrix centre; /* the state's "centre", 1 x column_count: 0 unless the fit sets it */
} MapSource;

typedef struct FeatureMethod {
    int takes;
    bool approximate; /* whether to measure how far its Gram matrix is from the kernel's */

    /* Whether it can serve the kernel, which may be unresolved. NULL if it serves all. */
    bool (*admits)(const Node *root);

    /* Writes the method's arrays and metadata. The arena is released afterwards. May be NULL. */
    mercer_status (*fit)(mercer_context *context, Arena *arena, const MapSource *source,
                         const KernelData *data, const FeatureOptions *options);

    /* Validates them, and builds the map in the state's arena. */
    mercer_status (*open)(mercer_context *context, const MapSource *source, FeatureMap *map);
} FeatureMethod;

extern const FeatureMethod EXACT_METHOD, TAYLOR_METHOD, GRID_METHOD, FOURIER_METHOD,
    NYSTROEM_METHOD, EIGEN_METHOD, PCA_METHOD;

/* Fails unless the options suit their method, and the method the kernel. */
mercer_status method_choose(mercer_context *context, const mercer_kernel *kernel,
                            const FeatureOptions *options, const FeatureMethod **method);

/* The first option of the table, which names the method. */
extern const mercer_option METHOD_OPTION[];

/* An option that method_choose found whole, or `otherwise` if it was left open. */
static inline int64_t whole_or(double option, int64_t otherwise) {
    return isnan(option) ? otherwise : (int64_t)option;
}

/* Counts stop at INT64_MAX. */
static inline int64_t saturating_sum(int64_t a, int64_t b) {
    return __builtin_add_overflow(a, b, &a) ? INT64_MAX : a;
}

static inline int64_t saturating_product(int64_t a, int64_t b) {
    return __builtin_mul_overflow(a, b, &a) ? INT64_MAX : a;
}

/* One term's leaf, in the arena. */
mercer_status lower_leaf(mercer_context *context, Arena *arena, const Node *term,
                         int64_t column_count, const Leaf **leaf);

/* Weighting by a prior: the fit adds the factor of its covariance to the state, and opening wraps
 * the map if the state has one. */
mercer_status prior_fit(mercer_context *context, Arena *arena, State *state, const Matrix *prior,
                        int64_t dimension);
mercer_status prior_open(mercer_context *context, State *state, FeatureMap *map);

/* Checks a prior covariance L L', and gives L' with as many rows as its rank. */
mercer_status prior_factor(mercer_context *context, Arena *arena, const Matrix *prior,
                           int64_t dimension, Matrix *transposed);

/* The leading rows of a factor that are not all zero, and at least 1. */
int64_t factor_rank(const double *factor, int64_t size);

#endif
