/* Plain monomials of the columns: a basis for linear models. */
#include "gram/features/method.h"
#include "gram/features/monomials.h"
#include "gram/features/rows.h"

static void compute(const void *self, Matrix x, int64_t row, double *scratch, double *features) {
    for (int64_t j = 0; j < x.columns; j++)
        scratch[j] = matrix_get(x, row, j);
    monomials_compute(self, scratch, WIDE_ONE, scratch + x.columns, features);
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    RowMap rows = {map->self, x.columns + monomials_scratch_count(map->self), compute};
    return map_rows(context, arena, &rows, x, out);
}

static mercer_status name(NameList *list, const FeatureMap *map) {
    return monomials_name(list, map->self, list->columns);
}

mercer_status feature_map_monomials(mercer_context *context, Arena *arena, int64_t column_count,
                                    int64_t lowest, int64_t degree, FeatureMap *map) {
    Monomials *m;
    ALLOCATE(context, arena, m, 1);
    *m = (Monomials){column_count, lowest, degree, NULL, NULL};
    *map = (FeatureMap){monomials_count(m), m, apply, name, NULL};
    return feature_check_memory(context, map->dimension, 2);
}
