/* What the layers above need from kernel expressions, besides the public API. */
#ifndef MERCER_KERNEL_KERNEL_H
#define MERCER_KERNEL_KERNEL_H

#include "base/matrix.h"

#include <mercer/kernel.h>

/* The data that a kernel is resolved on. */
typedef struct KernelData {
    Matrix x;                        /* finite. With no rows, an omitted scale is an error */
    const double *weights;           /* of the rows, or NULL */
    const char *const *column_names; /* or NULL */
    bool length_per_column;          /* treat every omitted length as `ard` */
} KernelData;

/* mercer_kernel_resolve, with the result owned by the arena. Reads x only if a scale is omitted.
 * Column choices of a kernel that was resolved before are kept when there are no names. */
mercer_status kernel_resolve(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                             const KernelData *data, const mercer_kernel **resolved);

/* Whether `precomputed` occurs in it. If so, no other term reads columns. */
bool kernel_is_precomputed(const mercer_kernel *kernel);

bool kernel_has_callback(const mercer_kernel *kernel);

/* Whether it is positive semi-definite by construction. */
bool kernel_is_known_mercer(const mercer_kernel *kernel);

/* The fewest columns that hold those it picks by index, and those its lists are for. */
int64_t kernel_least_columns(const mercer_kernel *kernel);

#endif
