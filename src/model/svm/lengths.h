/* The lengths that an SVM's kernel leaves open. They are set against each other by their columns'
 * spreads, and then stretched together. Other open parameters keep their starts. */
#ifndef MERCER_MODEL_SVM_LENGTHS_H
#define MERCER_MODEL_SVM_LENGTHS_H

#include "kernel/free.h"

typedef struct Lengths {
    const mercer_kernel *kernel; /* as given */
    FreeParameters parameters;
    bool open; /* whether it has any */
} Lengths;

/* Very wide sparse data gets one length for all columns, which changes data->length_per_column. */
mercer_status lengths_find(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                           KernelData *data, Lengths *lengths);

/* The resolved kernel with its open lengths `stretch` times as long, as far as their bounds allow.
 * At 1, a typical pair of rows is about a length apart. */
mercer_status lengths_kernel(mercer_context *context, Arena *arena, const Lengths *lengths,
                             const KernelData *data, double stretch, const mercer_kernel **kernel);

#endif
