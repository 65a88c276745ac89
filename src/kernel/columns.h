/* Carrying a kernel over to data in which each of its columns has become none, one or several. */
#ifndef MERCER_KERNEL_COLUMNS_H
#define MERCER_KERNEL_COLUMNS_H

#include "kernel/kernel.h"

typedef struct ColumnChange {
    int64_t old_count, new_count;
    const char *const *old_names, *const *new_names; /* only the old ones may be NULL */
    const int64_t *firsts, *widths;                  /* the new columns of each old one */
} ColumnChange;

/* Whether the kernel would be another without a constant column, among `column_count`. */
bool kernel_needs_constants(const mercer_kernel *kernel, int64_t column_count);

/* Whether the kernel depends on the columns' origin, but only through `linear` summands. Moving the
 * origin then adds a constant to each function that it describes. */
bool kernel_origin_is_an_intercept(const mercer_kernel *kernel);

/* Whether no term but a constant has a written parameter, which would be in the columns' units. */
bool kernel_states_no_units(const mercer_kernel *kernel);

/* Roughly how many times k(x, x) exceeds its least summand that is not a constant, on the data as
 * it is or with its columns centred. */
mercer_status kernel_imbalance(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                               const KernelData *data, bool centred, double *ratio);

/* Choices of old columns, and lists with a value for each, are rewritten. New names, and lists for
 * the new columns, stay as they are. The arena owns the result. */
mercer_status kernel_change_columns(mercer_context *context, Arena *arena,
                                    const mercer_kernel *kernel, const ColumnChange *change,
                                    const mercer_kernel **changed);

/* The same kernel for `count` columns that are each multiplied by a factor. It is resolved, and its
 * scales are all spelled as lengths. With `names`, every term lists its columns by name. */
mercer_status kernel_stretch(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                             const double *factors, const char *const *names, int64_t count,
                             const mercer_kernel **stretched);

#endif
