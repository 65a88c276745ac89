/* For maps that compute a row at a time. */
#ifndef MERCER_GRAM_FEATURES_ROWS_H
#define MERCER_GRAM_FEATURES_ROWS_H

#include "base/matrix.h"

typedef struct RowMap {
    const void *self;
    int64_t scratch_count;
    /* Runs on many threads at once, each with its own scratch. */
    void (*compute)(const void *self, Matrix x, int64_t row, double *scratch, double *features);
} RowMap;

/* Fills every row of `out`, and fails if a feature overflows. */
mercer_status map_rows(mercer_context *context, Arena *arena, const RowMap *map, Matrix x,
                       Matrix out);

/* Replaces the `count` features by the product of each with each of the factors. */
void multiply_out(double *features, int64_t count, const double *factors, int64_t factor_count);

#endif
