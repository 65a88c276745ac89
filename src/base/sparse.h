/* Matrices that store only some of their entries. */
#ifndef MERCER_BASE_SPARSE_H
#define MERCER_BASE_SPARSE_H

#include "base/selection.h"

/* A place in a walk along a row. */
typedef struct Entry {
    int64_t column;
    double value;
    int64_t row, next, end;
} Entry;

static inline int64_t sparse_integer(Matrix a, const void *integers, int64_t k) {
    return a.index_bytes == sizeof(int32_t) ? ((const int32_t *)integers)[k]
                                            : ((const int64_t *)integers)[k];
}

static inline double sparse_value(Matrix a, int64_t k) {
    return a.precision == MERCER_FLOAT32 ? ((const float *)a.data)[k] : ((const double *)a.data)[k];
}

/* The place before a row's first entry. */
Entry matrix_row_start(Matrix a, int64_t row);

static inline bool matrix_next_nonzero(const Matrix *a, Entry *entry) {
    while (entry->next < entry->end) {
        int64_t k = entry->column = entry->next++;
        if (!matrix_is_sparse(*a)) {
            entry->value = matrix_get(*a, entry->row, k);
        } else {
            entry->value = sparse_value(*a, k);
            entry->column = sparse_integer(*a, a->indices, k) - a->first_column;
            if (a->column_stride > 1) {
                entry->value = entry->column % a->column_stride ? 0 : entry->value;
                entry->column /= a->column_stride;
            }
        }
        if (entry->value != 0)
            return true;
    }
    return false;
}

/* Visits the entries of a row that are not zero, from left to right, in any kind of matrix. */
#define FOR_NONZEROS(a, row, entry)                                                                \
    for (Entry entry = matrix_row_start(a, row); matrix_next_nonzero(&(a), &(entry));)

int64_t matrix_nonzero_count(Matrix a);

/* Orders two single rows by the first column in which they differ. */
int matrix_compare_rows(Matrix a, Matrix b);

/* The entries that the view spans in memory: for a sparse one, at least its non-zeros. */
int64_t matrix_stored_count(Matrix a);

/* Whether the rows are like counts of words, however they are stored: over 4,096 columns, with
 * under a tenth of the entries not 0. Such data is neither centred nor given a length per column.
 */
bool matrix_is_wide_and_thin(Matrix a);

/* The rows of a and then those of b, as a sparse matrix. */
mercer_status sparse_stack(mercer_context *context, Arena *arena, Matrix a, Matrix b, Matrix *both);

/* A float64 sparse matrix that is written a row at a time, from left to right. */
typedef struct SparseBuilder {
    Matrix matrix; /* the rows that have been ended */
    double *values;
    int64_t *indices, *offsets;
    int64_t count;
} SparseBuilder;

/* Makes room for `rows` rows with `capacity` entries in all. */
mercer_status sparse_begin(mercer_context *context, Arena *arena, int64_t rows, int64_t columns,
                           int64_t capacity, SparseBuilder *builder);

static inline void sparse_append(SparseBuilder *builder, int64_t column, double value) {
    builder->indices[builder->count] = column;
    builder->values[builder->count++] = value;
}

static inline void sparse_end_row(SparseBuilder *builder) {
    builder->offsets[++builder->matrix.rows] = builder->count;
}

/* The parts of matrix.h and selection.h that deal with a sparse matrix. */
mercer_status sparse_check(mercer_context *context, const char *name, Matrix a);
mercer_status sparse_gather(mercer_context *context, Arena *arena, Matrix source, Selection rows,
                            Selection columns, Matrix *part);
void sparse_expand(Matrix source, Matrix destination);
void sparse_column_moments(Matrix a, const double *weights, double *means, double *deviations);

#endif
