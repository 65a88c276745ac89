/* Tables with text and gaps, in front of any kind of model.
 *
 * An encoding turns such a table into the finite numbers that a fit needs. Once it is attached to
 * the fitted model, the model takes the table's own columns wherever it takes an x: NaN is a
 * missing value, and a column of text holds what mercer_model_match writes. */
#ifndef MERCER_ENCODING_H
#define MERCER_ENCODING_H

#include <mercer/kernel.h>
#include <mercer/model.h>

typedef struct mercer_encoding mercer_encoding;

/* What the fit will be. All zeros suit a kernel model with an intercept. */
typedef struct mercer_encoding_use {
    const mercer_kernel *kernel; /* written for the table's columns, or NULL */
    bool keep_constants;         /* as a model without an intercept needs */
    bool baseline;               /* give the commonest level no indicator, as linear weights need */
    const bool *row_numbers;     /* for each column, whether to leave it out as such; or NULL */
} mercer_encoding_use;

/* Learns an encoding from data whose x may hold NaN, and levels. A NULL `use` is all zeros. The
 * data must outlive *encoding, which the caller destroys. Takes O(n) time for each encoded column.
 */
MERCER_API mercer_status mercer_encoding_create(mercer_context *context, const mercer_dataset *data,
                                                const mercer_encoding_use *use,
                                                mercer_encoding **encoding);

/* What to fit: the encoded data, and the kernel rewritten for its columns. They live as long as
 * the encoding. */
MERCER_API const mercer_dataset *mercer_encoding_dataset(const mercer_encoding *encoding);
MERCER_API const mercer_kernel *mercer_encoding_kernel(const mercer_encoding *encoding);

/* The last step of that fit, before the model is shared: copies the encoding into it, and adds
 * notes on what was filled in and left out. If this fails, the model is only fit to destroy. */
MERCER_API mercer_status mercer_encoding_attach(mercer_context *context,
                                                const mercer_encoding *encoding,
                                                mercer_model *model);

MERCER_API void mercer_encoding_destroy(mercer_encoding *encoding);

MERCER_API bool mercer_model_has_encoding(const mercer_model *model);

/* False for a column that was left out, which may then hold anything. */
MERCER_API bool mercer_model_reads_column(const mercer_model *model, int64_t column);

/* The cells of new rows that the model cannot take at face value. */
typedef struct mercer_mismatch {
    int64_t missing, unseen_levels, wild_values;
    char note[1024]; /* sentences for the user; empty if there are no such cells */
} mercer_mismatch;

/* out (m x d) = x, ready for a model with an encoding: its texts, given by `levels` (d, or NULL),
 * are renumbered as in training. `out` may be x itself. */
MERCER_API mercer_status mercer_model_match(mercer_context *context, const mercer_model *model,
                                            const mercer_matrix *x, const mercer_levels *levels,
                                            const mercer_matrix *out, mercer_mismatch *mismatch);

#endif
