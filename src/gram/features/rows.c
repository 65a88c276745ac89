#include "gram/features/rows.h"

#include "gram/features/map.h"

#include <omp.h>

enum {
    BATCH_ENTRIES = 1 << 23, /* between reports of progress */
    LINE = 8                 /* doubles, which keep the threads' scratch apart */
};

static const double FEATURE_COST = 40;

void multiply_out(double *features, int64_t count, const double *factors, int64_t factor_count) {
    for (int64_t i = count - 1; i >= 0; i--) {
        double feature = features[i];
        for (int64_t j = 0; j < factor_count; j++)
            features[i * factor_count + j] = feature * factors[j];
    }
}

/* Returns whether the row is finite. */
static bool map_row(const RowMap *map, Matrix x, int64_t row, double *scratch, Matrix out) {
    Matrix features = matrix_rows(out, row, 1);
    if (out.precision == MERCER_FLOAT64 && out.column_stride == 1) {
        map->compute(map->self, x, row, scratch, features.data);
    } else {
        double *staged = scratch + map->scratch_count;
        map->compute(map->self, x, row, scratch, staged);
        matrix_copy(mercer_matrix_float64(staged, 1, out.columns), features);
    }
    int64_t i, j;
    return !matrix_find_nonfinite(features, &i, &j);
}

mercer_status map_rows(mercer_context *context, Arena *arena, const RowMap *map, Matrix x,
                       Matrix out) {
    int64_t width = round_up(map->scratch_count + out.columns, LINE) + LINE;
    int threads = context_threads(context, FEATURE_COST * (double)width * (double)x.rows);
    threads = (int)min_int64(threads, x.rows);
    TRY(feature_check_memory(context, out.columns, threads * divide_up(width, out.columns)));
    Matrix scratch;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, threads, width, &scratch));
    int64_t batch = round_up(divide_up(BATCH_ENTRIES, width), threads);
    for (int64_t first = 0; first < x.rows; first += batch) {
        int64_t end = min_int64(first + batch, x.rows);
        int64_t overflowed = end;
#pragma omp parallel for num_threads(threads) schedule(static) reduction(min : overflowed)
        for (int64_t i = first; i < end; i++)
            if (!map_row(map, x, i, matrix_address(scratch, omp_get_thread_num(), 0), out))
                overflowed = min_int64(overflowed, i);
        if (overflowed < end)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the features of row %" PRId64
                        " (counting from 0) overflow: scale the columns, or lower the degree",
                        overflowed);
        TRY(progress_report(context, (double)end / (double)x.rows));
    }
    return MERCER_OK;
}
