#include "model/rows.h"

mercer_status drop_weightless_rows(mercer_context *context, Arena *arena, Matrix x,
                                   const mercer_dataset *data, bool square, WeightedRows *rows) {
    *rows = (WeightedRows){select_all(x.rows), x, data->y, data->weights};
    if (!data->weights)
        return MERCER_OK;
    int64_t *indices;
    double *weights;
    ALLOCATE(context, arena, indices, x.rows);
    ALLOCATE(context, arena, weights, x.rows);
    int64_t count = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        indices[count] = i;
        weights[count] = data->weights[i];
        count += data->weights[i] > 0;
    }
    if (count == x.rows)
        return MERCER_OK;
    rows->kept = (Selection){indices, count};
    rows->weights = weights;
    TRY(matrix_gather(context, arena, x, rows->kept, square ? rows->kept : select_all(x.columns),
                      &rows->x));
    return matrix_gather(context, arena, data->y, rows->kept, select_all(data->y.columns),
                         &rows->y);
}
