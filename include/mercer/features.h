/* Feature maps: psi(x) . psi(z) = k(x, z), exactly or nearly.
 *
 * A fitted map is a model. mercer_model_predict gives the features of rows, its targets are the
 * features, and mercer_model_target_names names them, when first asked. */
#ifndef MERCER_FEATURES_H
#define MERCER_FEATURES_H

#include <mercer/kernel.h>
#include <mercer/model.h>
#include <mercer/options.h>

typedef enum mercer_feature_method {
    MERCER_FEATURES_EXACT,    /* sums and products of linear, poly, cosine and const */
    MERCER_FEATURES_TAYLOR,   /* a Gaussian's series, up to a total degree */
    MERCER_FEATURES_GRID,     /* a Gaussian as an integral of narrower ones, on a grid */
    MERCER_FEATURES_FOURIER,  /* random waves, for rbf, Matern, Laplace and rq kernels */
    MERCER_FEATURES_NYSTROEM, /* similarities to randomly chosen rows, for any kernel */
    MERCER_FEATURES_EIGEN,    /* a factor of a valid K(x, x), at its numerical rank */
    MERCER_FEATURES_PCA,      /* kernel principal components: dim of them, or all that are not 0 */
} mercer_feature_method;

/* A number left NaN is chosen by Mercer. Setting what the method does not use is an error. */
typedef struct mercer_features_options {
    size_t size; /* set by the initialiser, so that later releases can add fields */
    mercer_feature_method method; /* default MERCER_FEATURES_EXACT */
    double dim;                   /* the number of features; for taylor and grid, the most */
    double order;                 /* taylor: the highest power */
    bool centre;                  /* taylor: expand about the mean, even near the origin */
    double step, low, high; /* grid: the spacing and ends of every axis, in the data's units */

    /* The covariance S of a prior on the weights of the method's features phi. The map is then
     * L' phi with S = L L', so that k = phi' S phi. It has as many features as S's rank. */
    const mercer_matrix *prior;

    /* In place of random draws. Feature j is a multiple of cos(x . frequencies_j + offsets_j). */
    const mercer_matrix *frequencies; /* fourier: d x dim */
    const double *offsets;            /* fourier: dim */
    const int64_t *landmarks;         /* nystroem: dim row numbers */
} mercer_features_options;

/* Sets the defaults: mercer_features_options_init(&options, sizeof options). */
MERCER_API void mercer_features_options_init(mercer_features_options *options, size_t size);

MERCER_API const mercer_option *mercer_features_option_table(void);

/* Fits a map to x (n x d), whose column names may be NULL. The caller destroys *model. NULL options
 * stand for the defaults, and random choices follow the context's seed.
 *
 * Fails with MERCER_INVALID_ARGUMENT, naming the methods that apply, if this one does not; and with
 * MERCER_OUT_OF_MEMORY, giving the dimension, if one row of features would not fit.
 *
 * Report: "model" ("features"), "kernel", "method", "dimension", "rows", "columns", "notes",
 * "column_names". An approximate map adds "error", the relative Frobenius error of its Gram matrix
 * on a few evenly spaced rows of x. taylor adds "order", "centred" and "error_bound", the largest
 * error relative to k(x, x) over all pairs of rows. Arrays: "centre" (1 x d); "frequencies" (d x
 * dim) and "offsets" (1 x dim) for fourier; "landmarks" (dim x d), "landmark_rows" (1 x dim) and
 * "normalization" (dim x dim) for nystroem; "axes" (first point, step and count, in lengths from
 * the centre) for grid.
 *
 * eigen has the arrays of nystroem, and reports "rank". It refuses a K that is not valid. pca
 * reports "rank" (the components that are not 0), "solver", "steps" and "residual" (the largest |K
 * v - value v| over the first value), and has the arrays "eigenvalues" (1 x dim) and "eigenvectors"
 * (n x dim) of the centred K, "row_means" (1 x n) of K, and "points" (n x d). */
MERCER_API mercer_status mercer_features_fit(mercer_context *context, const mercer_kernel *kernel,
                                             const mercer_matrix *x,
                                             const char *const *column_names,
                                             const mercer_features_options *options,
                                             mercer_model **model);

/* The dimension of the exact map on `column_count` columns, whose names may be NULL, without making
 * the map. Fails with MERCER_NUMERICAL_ERROR if it does not fit in 63 bits. */
MERCER_API mercer_status mercer_features_count(mercer_context *context, const mercer_kernel *kernel,
                                               int64_t column_count,
                                               const char *const *column_names, int64_t *dimension);

/* Writes the features' names, each ended by a null character, as they are if the columns have these
 * names. NULL stands for the model's own, or else x0, x1 and so on. Sets *size; then, unless
 * `buffer` is NULL, writes that many bytes to it, and fails if `capacity` is less. */
MERCER_API mercer_status mercer_features_names(mercer_context *context, const mercer_model *model,
                                               const char *const *column_names, char *buffer,
                                               size_t capacity, size_t *size);

#endif
