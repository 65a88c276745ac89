/* Rows of data in a state, which holds only float64 arrays. */
#include "base/sparse.h"
#include "base/state.h"

#include <math.h>
#include <stdio.h>

enum {
    NAME_BYTES = 64
};

typedef struct PartNames {
    char values[NAME_BYTES], indices[NAME_BYTES], offsets[NAME_BYTES];
} PartNames;

static PartNames part_names(const char *name) {
    PartNames names;
    (void)snprintf(names.values, NAME_BYTES, "%s.values", name);
    (void)snprintf(names.indices, NAME_BYTES, "%s.indices", name);
    (void)snprintf(names.offsets, NAME_BYTES, "%s.offsets", name);
    return names;
}

mercer_status state_add_rows(mercer_context *context, Arena *arena, State *state, const char *name,
                             Matrix rows, Matrix *copy) {
    if (!matrix_is_sparse(rows)) {
        TRY(state_add_array(context, state, name, rows.rows, rows.columns, copy));
        matrix_copy(rows, *copy);
        return MERCER_OK;
    }
    int64_t count = matrix_nonzero_count(rows);
    PartNames names = part_names(name);
    Matrix values, indices, offsets;
    TRY(state_add_array(context, state, names.values, 1, count, &values));
    TRY(state_add_array(context, state, names.indices, 1, count, &indices));
    TRY(state_add_array(context, state, names.offsets, 1, rows.rows + 1, &offsets));
    matrix_set(offsets, 0, 0, 0);
    for (int64_t i = 0, k = 0; i < rows.rows; i++) {
        FOR_NONZEROS (rows, i, entry) {
            matrix_set(values, 0, k, entry.value);
            matrix_set(indices, 0, k++, (double)entry.column);
        }
        matrix_set(offsets, 0, i + 1, (double)k);
    }
    return state_require_rows(context, arena, state, name, rows.columns, copy);
}

/* Reads an array of `*count` (or ANY_SIZE) whole numbers from 0 to `maximum`. */
static mercer_status require_integers(mercer_context *context, Arena *arena, const State *state,
                                      const char *name, int64_t maximum, int64_t *count,
                                      int64_t **integers) {
    Matrix numbers;
    TRY(state_require_array(context, state, name, 1, *count, &numbers));
    *count = numbers.columns;
    ALLOCATE(context, arena, *integers, *count);
    for (int64_t k = 0; k < *count; k++) {
        double number = matrix_get(numbers, 0, k);
        if (number < 0 || number > (double)maximum || number != floor(number))
            return FAIL(context, MERCER_BAD_FILE,
                        "the model's array '%s' must hold whole numbers from 0 to %" PRId64, name,
                        maximum);
        (*integers)[k] = (int64_t)number;
    }
    return MERCER_OK;
}

mercer_status state_require_rows(mercer_context *context, Arena *arena, const State *state,
                                 const char *name, int64_t columns, Matrix *rows) {
    PartNames names = part_names(name);
    if (!state_find_array(state, names.values))
        return state_require_array(context, state, name, ANY_SIZE, columns, rows);
    Matrix values;
    TRY(state_require_array(context, state, names.values, 1, ANY_SIZE, &values));
    int64_t *indices, *offsets;
    int64_t count = values.columns;
    int64_t offset_count = ANY_SIZE;
    TRY(require_integers(context, arena, state, names.indices, columns - 1, &count, &indices));
    TRY(require_integers(context, arena, state, names.offsets, count, &offset_count, &offsets));
    *rows = mercer_matrix_sparse(values.data, MERCER_FLOAT64, indices, offsets, sizeof(int64_t),
                                 offset_count - 1, columns);
    if (matrix_check_input(context, name, rows) != MERCER_OK)
        return FAIL(context, MERCER_BAD_FILE, "in the model, %s", context->message);
    return MERCER_OK;
}
