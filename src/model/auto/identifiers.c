/* A running number makes copies of a row look like separate measurements that agree exactly. The
 * evidence then switches that column off, and takes the rest to have little or no noise. */
#include "base/groups.h"
#include "model/auto/auto.h"

static mercer_status has_repeats(mercer_context *context, Matrix x, bool *repeats) {
    Arena scratch = {0};
    Groups groups = {0};
    TRY(arena_finish(&scratch, groups_find(context, &scratch, x, NULL, &groups)));
    *repeats = groups.repeats > 0;
    return MERCER_OK;
}

mercer_status auto_find_identifiers(mercer_context *context, Arena *arena, const Encoding *map,
                                    const mercer_dataset *data, const bool *irrelevant,
                                    const bool **identifiers) {
    int64_t width = data->x.columns, kept = 0;
    bool *chosen, repeats;
    *identifiers = NULL;
    ALLOCATE(context, arena, chosen, map->column_count);
    for (int64_t k = 0; k < width; k++) {
        repeats = true;
        if (irrelevant[k] && encoding_width(map, (int64_t)map->features[k].column) == 1)
            TRY(has_repeats(context, matrix_columns(data->x, k, 1), &repeats));
        chosen[(int64_t)map->features[k].column] = !repeats;
        kept += repeats;
    }
    if (kept == 0 || kept == width)
        return MERCER_OK;

    Matrix rest;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, data->x.rows, kept + data->y.columns,
                        &rest));
    for (int64_t k = 0, next = 0; k < width; k++)
        if (!chosen[(int64_t)map->features[k].column])
            matrix_copy(matrix_columns(data->x, k, 1), matrix_columns(rest, next++, 1));
    matrix_copy(data->y, matrix_columns(rest, kept, data->y.columns));
    TRY(has_repeats(context, rest, &repeats));
    *identifiers = repeats ? chosen : NULL;
    return MERCER_OK;
}
