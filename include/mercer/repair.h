/* Making a symmetric matrix of similarities positive semi-definite, and treating the similarities
 * of new rows alike. With K = V diag(values) V': */
#ifndef MERCER_REPAIR_H
#define MERCER_REPAIR_H

#include <mercer/model.h>
#include <mercer/options.h>

typedef enum mercer_repair_method {
    MERCER_REPAIR_CLIP, /* negative values become 0, which gives the nearest valid matrix */
    MERCER_REPAIR_FLIP, /* they change sign */
    MERCER_REPAIR_SHIFT /* all rise until the least is 0: only the diagonal changes */
} mercer_repair_method;

typedef struct mercer_repair_options {
    size_t size;                 /* set by the initialiser, so that later releases can add fields */
    mercer_repair_method method; /* default MERCER_REPAIR_CLIP */
} mercer_repair_options;

/* Sets the defaults: mercer_repair_options_init(&options, sizeof options). */
MERCER_API void mercer_repair_options_init(mercer_repair_options *options, size_t size);

MERCER_API const mercer_option *mercer_repair_option_table(void);

/* Fits a repair to k (n x n), whose column names may be NULL, and unless `out` (n x n) is NULL,
 * writes the repaired matrix there. The caller destroys *model. NULL options stand for the
 * defaults.
 *
 * A valid k is left as it is, at the cost of checking it. Any other takes an eigendecomposition, in
 * 24n^2 bytes.
 *
 * mercer_model_predict carries the repair over to the similarities (m x n) of new rows to these n.
 * Given k itself it returns `out`, but for a shift, which leaves every new row as it is.
 *
 * Report: "model" ("repair"), "method", "rows", "negative" (the count of such eigenvalues),
 * "distance" (|out - k| in the Frobenius norm), "relative_distance" (that over |k|), and unless k
 * was valid, "min_eigenvalue". Arrays: "diagonal" (1 x n) of k; "directions" (negative x n), the
 * eigenvectors that were clipped or flipped, if there were any. */
MERCER_API mercer_status mercer_repair_fit(mercer_context *context, const mercer_matrix *k,
                                           const char *const *column_names,
                                           const mercer_repair_options *options,
                                           const mercer_matrix *out, mercer_model **model);

#endif
