#include "base/sparse.h"

#include <math.h>
#include <stdlib.h>

mercer_matrix mercer_matrix_sparse(const void *values, mercer_precision precision,
                                   const void *indices, const void *offsets, int32_t index_bytes,
                                   int64_t rows, int64_t columns) {
    return (Matrix){(void *)values, rows, columns, 1, 1, precision, index_bytes, offsets, indices};
}

/* All that is stored of a row, also outside the view's columns. */
static Entry whole_row(Matrix a, int64_t row) {
    return (Entry){.row = row,
                   .next = sparse_integer(a, a.offsets, row * a.row_stride),
                   .end = sparse_integer(a, a.offsets, row * a.row_stride + 1)};
}

/* The first of a row's places that is not left of the column. */
static int64_t search(Matrix a, Entry row, int64_t column) {
    int64_t index = a.first_column + column * a.column_stride;
    if (row.next == row.end || sparse_integer(a, a.indices, row.next) >= index)
        return row.next;
    if (sparse_integer(a, a.indices, row.end - 1) < index)
        return row.end;
    while (row.next < row.end) {
        int64_t middle = (row.next + row.end) / 2;
        if (sparse_integer(a, a.indices, middle) < index)
            row.next = middle + 1;
        else
            row.end = middle;
    }
    return row.next;
}

double sparse_get(Matrix a, int64_t i, int64_t j) {
    Entry row = whole_row(a, i);
    int64_t k = search(a, row, j);
    bool found =
        k < row.end && sparse_integer(a, a.indices, k) == a.first_column + j * a.column_stride;
    return found ? sparse_value(a, k) : 0;
}

Entry matrix_row_start(Matrix a, int64_t row) {
    if (!matrix_is_sparse(a))
        return (Entry){.row = row, .end = a.columns};
    Entry whole = whole_row(a, row);
    return (Entry){.row = row, .next = search(a, whole, 0), .end = search(a, whole, a.columns)};
}

static int64_t stored_in_rows(Matrix a, Selection rows) {
    int64_t count = 0;
    for (int64_t i = 0; i < rows.count; i++) {
        Entry start = matrix_row_start(a, selected(rows, i));
        count += start.end - start.next;
    }
    return count;
}

int matrix_compare_rows(Matrix a, Matrix b) {
    Entry p = matrix_row_start(a, 0), q = matrix_row_start(b, 0);
    for (bool more = true; more;) {
        bool in_a = matrix_next_nonzero(&a, &p), in_b = matrix_next_nonzero(&b, &q);
        double left = in_a && (!in_b || p.column <= q.column) ? p.value : 0;
        double right = in_b && (!in_a || q.column <= p.column) ? q.value : 0;
        if (left != right)
            return left < right ? -1 : 1;
        more = in_a;
    }
    return 0;
}

int64_t matrix_stored_count(Matrix a) {
    return matrix_is_sparse(a) ? stored_in_rows(a, select_all(a.rows)) : a.rows * a.columns;
}

int64_t matrix_nonzero_count(Matrix a) {
    int64_t count = 0;
    for (int64_t i = 0; i < a.rows; i++)
        FOR_NONZEROS (a, i, entry)
            count++;
    return count;
}

bool matrix_is_wide_and_thin(Matrix a) {
    return a.columns > 4096 &&
           10 * (double)matrix_nonzero_count(a) < (double)a.rows * (double)a.columns;
}

mercer_status sparse_begin(mercer_context *context, Arena *arena, int64_t rows, int64_t columns,
                           int64_t capacity, SparseBuilder *builder) {
    *builder = (SparseBuilder){0};
    TRY(mercer_context_check_memory(context, 16 * (double)capacity + 8 * (double)rows,
                                    "a sparse matrix"));
    ALLOCATE(context, arena, builder->values, capacity);
    ALLOCATE(context, arena, builder->indices, capacity);
    ALLOCATE(context, arena, builder->offsets, rows + 1);
    builder->matrix = mercer_matrix_sparse(builder->values, MERCER_FLOAT64, builder->indices,
                                           builder->offsets, sizeof(int64_t), 0, columns);
    return MERCER_OK;
}

mercer_status sparse_stack(mercer_context *context, Arena *arena, Matrix a, Matrix b,
                           Matrix *both) {
    SparseBuilder builder;
    TRY(sparse_begin(context, arena, a.rows + b.rows, a.columns,
                     matrix_nonzero_count(a) + matrix_nonzero_count(b), &builder));
    for (int64_t i = 0; i < a.rows + b.rows; i++) {
        Matrix row = i < a.rows ? matrix_rows(a, i, 1) : matrix_rows(b, i - a.rows, 1);
        FOR_NONZEROS (row, 0, entry)
            sparse_append(&builder, entry.column, entry.value);
        sparse_end_row(&builder);
    }
    *both = builder.matrix;
    return MERCER_OK;
}

static mercer_status check_row(mercer_context *context, const char *name, Matrix a, int64_t i) {
    int64_t previous = -1;
    for (Entry row = whole_row(a, i); row.next < row.end; row.next++) {
        int64_t index = sparse_integer(a, a.indices, row.next);
        if (index < a.first_column || index - a.first_column >= a.columns * a.column_stride)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "%s has %" PRId64 " columns, but the index %" PRId64 " in row %" PRId64
                        " (counting from 0)",
                        name, a.columns, index, i);
        if (index <= previous)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the indices of %s must rise within a row, but %" PRId64 " follows %" PRId64
                        " in row %" PRId64 " (counting from 0)",
                        name, index, previous, i);
        previous = index;
    }
    return MERCER_OK;
}

mercer_status sparse_check(mercer_context *context, const char *name, Matrix a) {
    if (!a.offsets || (a.index_bytes != sizeof(int32_t) && a.index_bytes != sizeof(int64_t)))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%s is sparse, so it needs offsets, and integers of 4 or 8 bytes", name);
    if (a.row_stride < 1 || a.column_stride < 1 || a.first_column < 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%s is sparse, so it needs positive strides and a first column of 0 or more",
                    name);
    if (a.columns > INT32_MAX)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%s has %" PRId64 " columns, but a sparse matrix has fewer than 2^31", name,
                    a.columns);
    for (int64_t i = 0; i < a.rows; i++) {
        Entry row = whole_row(a, i);
        if (row.next < 0 || row.end < row.next)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the offsets of %s are negative or fall at row %" PRId64
                        " (counting from 0)",
                        name, i);
        if (row.end > row.next && (!a.data || !a.indices))
            return FAIL(context, MERCER_INVALID_ARGUMENT, "%s has no values or no indices", name);
    }
    /* Only offsets that never fall are sure to lie within the arrays. */
    for (int64_t i = 0; i < a.rows; i++)
        TRY(check_row(context, name, a, i));
    return MERCER_OK;
}

void sparse_expand(Matrix source, Matrix destination) {
    matrix_fill(destination, 0);
    for (int64_t i = 0; i < source.rows; i++)
        FOR_NONZEROS (source, i, entry)
            matrix_set(destination, i, entry.column, entry.value);
}

static int compare_indices(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool rises(Selection selection) {
    for (int64_t k = 1; selection.indices && k < selection.count; k++)
        if (selection.indices[k] <= selection.indices[k - 1])
            return false;
    return true;
}

/* Where a rising selection has the index, or -1. */
static int64_t place_in(Selection selection, int64_t index) {
    if (!selection.indices)
        return index < selection.count ? index : -1;
    const int64_t *found =
        bsearch(&index, selection.indices, (size_t)selection.count, sizeof index, compare_indices);
    return found ? found - selection.indices : -1;
}

/* Columns in any other order are looked up one by one. */
mercer_status sparse_gather(mercer_context *context, Arena *arena, Matrix source, Selection rows,
                            Selection columns, Matrix *part) {
    bool rising = rises(columns);
    int64_t capacity = rising ? stored_in_rows(source, rows) : rows.count * columns.count;
    SparseBuilder builder;
    TRY(sparse_begin(context, arena, rows.count, columns.count, capacity, &builder));
    for (int64_t i = 0; i < rows.count; i++) {
        if (rising) {
            FOR_NONZEROS (source, selected(rows, i), entry) {
                int64_t j = place_in(columns, entry.column);
                if (j >= 0)
                    sparse_append(&builder, j, entry.value);
            }
        } else {
            for (int64_t j = 0; j < columns.count; j++)
                sparse_append(&builder, j,
                              sparse_get(source, selected(rows, i), selected(columns, j)));
        }
        sparse_end_row(&builder);
    }
    *part = builder.matrix;
    return MERCER_OK;
}

/* Where zeros have half the weight, the mean's square is at most half the mean square, and their
 * difference keeps its digits. The other columns are few, and are measured as dense ones. */
void sparse_column_moments(Matrix a, const double *weights, double *means, double *deviations) {
    double total = 0;
    for (int64_t i = 0; i < a.rows; i++)
        total += weights ? weights[i] : 1;
    double *filled = deviations; /* the share of the weight that is not on zeros */
    for (int64_t j = 0; j < a.columns; j++)
        means[j] = filled[j] = 0;
    for (int64_t i = 0; total > 0 && i < a.rows; i++) {
        double share = (weights ? weights[i] : 1) / total;
        FOR_NONZEROS (a, i, entry) {
            means[entry.column] += share * entry.value;
            filled[entry.column] += share;
        }
    }
    double *roots = deviations; /* of the mean squares; NaN marks a dense column */
    for (int64_t j = 0; j < a.columns; j++)
        roots[j] = filled[j] > 0.5 ? NAN : 0;
    for (int64_t i = 0; total > 0 && i < a.rows; i++) {
        double root = sqrt((weights ? weights[i] : 1) / total);
        FOR_NONZEROS (a, i, entry)
            roots[entry.column] = hypot(roots[entry.column], root * entry.value);
    }
    for (int64_t j = 0; j < a.columns; j++) {
        if (isnan(roots[j]))
            matrix_column_moments(matrix_columns(a, j, 1), weights, &means[j], &deviations[j]);
        else if (roots[j] > 0)
            deviations[j] = roots[j] * sqrt(1 - (means[j] / roots[j]) * (means[j] / roots[j]));
    }
}
