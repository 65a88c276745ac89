/* Judging a kernel by its values on points: given ones, or ones sought to refute it. */
#ifndef MERCER_GRAM_SEARCH_H
#define MERCER_GRAM_SEARCH_H

#include "gram/verdict.h"

typedef struct Specimen {
    const mercer_kernel *kernel; /* resolved */
    Matrix points, k;
    Finding finding;
} Specimen;

/* Resolves the kernel on the finite x, checks its domain and, if `evaluate`, computes K in both
 * orders of every pair. All lives in the arena. */
mercer_status specimen_take(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                            Matrix x, bool evaluate, Specimen *specimen);

/* Adds what computing its K may have cost it to the rounding. */
Rounding specimen_rounding(const Specimen *specimen, Rounding rounding);

/* Tries sets of random points with this many columns, or with several numbers of them for 0, and
 * shrinks the first set that refutes the kernel. If none does, *found has no points, and *tried is
 * the number of sets on which the kernel was defined. */
mercer_status search_counter_example(mercer_context *context, Arena *arena,
                                     const mercer_kernel *kernel, int64_t columns,
                                     Rounding rounding, Specimen *found, int64_t *tried);

#endif
