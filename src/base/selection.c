#include "base/selection.h"

#include "base/sparse.h"

mercer_status matrix_gather(mercer_context *context, Arena *arena, Matrix source, Selection rows,
                            Selection columns, Matrix *part) {
    if (matrix_is_sparse(source) &&
        (rows.indices || columns.indices || columns.count < source.columns))
        return sparse_gather(context, arena, source, rows, columns, part);
    if (!rows.indices && !columns.indices) {
        *part = matrix_block(source, 0, 0, rows.count, columns.count);
        return MERCER_OK;
    }
    TRY(matrix_allocate(context, arena, source.precision, rows.count, columns.count, part));
    for (int64_t i = 0; i < rows.count; i++)
        for (int64_t j = 0; j < columns.count; j++)
            matrix_set(*part, i, j, matrix_get(source, selected(rows, i), selected(columns, j)));
    return MERCER_OK;
}

void matrix_scatter(Matrix part, Selection rows, Selection columns, Matrix destination) {
    for (int64_t i = 0; i < rows.count; i++)
        for (int64_t j = 0; j < columns.count; j++)
            matrix_set(destination, selected(rows, i), selected(columns, j),
                       matrix_get(part, i, j));
}
