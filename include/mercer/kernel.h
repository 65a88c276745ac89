/* Kernels, and their values on data. A kernel is immutable, so threads may share it.
 *
 * Rows are points. Values are computed in the precision of `out`, to within 1e-12 (float64) or
 * 1e-5 (float32) of the largest entry. A NaN or infinity in an input, or a value that overflows,
 * is an error. */
#ifndef MERCER_KERNEL_H
#define MERCER_KERNEL_H

#include <mercer/context.h>
#include <mercer/matrix.h>

typedef struct mercer_kernel mercer_kernel;

/* Writes k(row i of x, row j of y) to entry (i, j) of `out`, for a symmetric function k. All three
 * are float64 with contiguous rows. Called on the caller's thread, a block of rows at a time.
 * Return false to fail the job with MERCER_CANCELLED. */
typedef bool (*mercer_kernel_callback)(void *user, const mercer_matrix *x, const mercer_matrix *y,
                                       const mercer_matrix *out);

/* Reads an expression such as "2.5 * rbf(l=[1, 30]) + linear". The message of a syntax error gives
 * its column and what was expected there. The caller destroys *kernel. */
MERCER_API mercer_status mercer_kernel_parse(mercer_context *context, const char *expression,
                                             mercer_kernel **kernel);

/* `user` must outlive the kernel and all that is made from it. A model that uses a callback
 * cannot be saved. */
MERCER_API mercer_status mercer_kernel_from_callback(mercer_context *context,
                                                     mercer_kernel_callback callback, void *user,
                                                     mercer_kernel **kernel);

/* New kernels a + b and a * b, which do not depend on a or b staying alive. */
MERCER_API mercer_status mercer_kernel_add(mercer_context *context, const mercer_kernel *a,
                                           const mercer_kernel *b, mercer_kernel **sum);
MERCER_API mercer_status mercer_kernel_multiply(mercer_context *context, const mercer_kernel *a,
                                                const mercer_kernel *b, mercer_kernel **product);

/* A new kernel with nothing left open: column names are looked up in `column_names` (one for each
 * column of x, or NULL), and omitted scales take their starting values from x. */
MERCER_API mercer_status mercer_kernel_resolve(mercer_context *context, const mercer_kernel *kernel,
                                               const mercer_matrix *x,
                                               const char *const *column_names,
                                               mercer_kernel **resolved);

/* The expression, which parses back to the same kernel. It lives as long as the kernel. */
MERCER_API const char *mercer_kernel_text(const mercer_kernel *kernel);

/* Whether it takes the data as kernel values. */
MERCER_API bool mercer_kernel_is_precomputed(const mercer_kernel *kernel);

MERCER_API void mercer_kernel_destroy(mercer_kernel *kernel);

/* Below, x is m x d and y is n x d. A NULL y stands for x, and the result is then exactly
 * symmetric. A kernel with omitted scales is first resolved on y. */

/* out (m x n) = K(x, y), in O(mnd) time. */
MERCER_API mercer_status mercer_kernel_gram(mercer_context *context, const mercer_kernel *kernel,
                                            const mercer_matrix *x, const mercer_matrix *y,
                                            const mercer_matrix *out);

/* out (m x t) = K(x, y) v for v (n x t), in O(mn(d + t)) time, without ever holding K. */
MERCER_API mercer_status mercer_kernel_matvec(mercer_context *context, const mercer_kernel *kernel,
                                              const mercer_matrix *x, const mercer_matrix *y,
                                              const mercer_matrix *v, const mercer_matrix *out);

/* out (m x 1) = the diagonal of K(x, x), in O(md) time. */
MERCER_API mercer_status mercer_kernel_diagonal(mercer_context *context,
                                                const mercer_kernel *kernel, const mercer_matrix *x,
                                                const mercer_matrix *out);

#endif
