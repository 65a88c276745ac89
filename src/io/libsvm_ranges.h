/* What svm-scale learns from data, and keeps in a range file. */
#ifndef MERCER_IO_LIBSVM_RANGES_H
#define MERCER_IO_LIBSVM_RANGES_H

#include "io/libsvm_data.h"

typedef mercer_libsvm_limits Limits;

typedef struct FeatureRange {
    int64_t index;
    Limits range;
} FeatureRange;

/* Start as `Ranges ranges = {0}`. */
typedef struct mercer_libsvm_ranges {
    Limits x, y;
    bool scales_labels;
    Limits labels;
    Buffer features; /* a FeatureRange for each that is not constant, by rising index */
} Ranges;

static inline const FeatureRange *ranges_begin(const Ranges *ranges) {
    return (const FeatureRange *)ranges->features.bytes;
}

static inline int64_t ranges_count(const Ranges *ranges) {
    return (int64_t)(ranges->features.size / sizeof(FeatureRange));
}

/* Adds the ranges of the data's features. */
mercer_status ranges_measure(mercer_context *context, const LibsvmRows *data, Ranges *ranges);

#endif
