#include "gram/repair.h"

#include "gram/operator.h"
#include "gram/verdict.h"

enum {
    BATCH_ROWS = 1024
};

/* How many times its negative part is taken from K. */
static double removals(mercer_repair_method method) {
    return method == MERCER_REPAIR_FLIP ? 2 : 1;
}

static void measure(Repair *repair) {
    const Decomposition *spectrum = &repair->spectrum;
    double norm = 0, negative_norm = 0;
    for (int64_t i = 0; i < repair->k.size; i++) {
        norm = hypot(norm, spectrum->values[i]);
        negative_norm = hypot(negative_norm, fmin(0, spectrum->values[i]));
        repair->negative += spectrum->values[i] < -spectrum->noise;
    }
    repair->distance = removals(repair->method) * negative_norm;
    if (repair->method == MERCER_REPAIR_SHIFT) {
        repair->shift = fmax(0, -spectrum->values[0]) + spectrum->noise;
        repair->distance = repair->shift * sqrt((double)repair->k.size);
    }
    repair->relative_distance = norm > 0 ? repair->distance / norm : 0;
}

mercer_status repair_plan(mercer_context *context, Arena *arena, Matrix k,
                          mercer_repair_method method, Repair *repair) {
    *repair = (Repair){.method = method};
    Finding finding;
    TRY(judge_matrix(context, arena, k, (Rounding){0}, &finding));
    TRY(matrix_operator(context, arena, k, &repair->k));
    if (finding.verdict == MERCER_VALID)
        return MERCER_OK;
    TRY(progress_begin(context, "finding eigenvalues"));
    TRY(spectral_decompose(context, arena, &repair->k, NULL, method != MERCER_REPAIR_SHIFT,
                           &repair->spectrum));
    measure(repair);
    return progress_end(context);
}

/* As F F', not as K less its negative part: only so is every entry accurate beside its own row and
 * column, and the result valid however its diagonal is scaled. */
static mercer_status rebuild(mercer_context *context, Arena *arena, const Repair *repair,
                             Matrix out) {
    const Backend *backend = repair->k.backend;
    const double *values = repair->spectrum.values;
    int64_t n = out.rows, first = 0;
    while (repair->method == MERCER_REPAIR_CLIP && first < n && values[first] <= 0)
        first++;
    matrix_fill(out, 0);
    if (first == n)
        return MERCER_OK;
    double *roots;
    ALLOCATE(context, arena, roots, n);
    for (int64_t i = 0; i < n; i++)
        roots[i] = sqrt(fabs(values[i]));
    Matrix factor = matrix_rows(repair->spectrum.vectors, first, n - first), negated;
    TRY(backend->dense->scale(context, factor, roots + first, NULL));
    TRY(backend_import(context, arena, backend, out, MERCER_FLOAT64, &negated));
    TRY(backend->dense->subtract_outer(context, matrix_transposed(factor), negated));
    TRY(backend->copy(context, negated, out));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j <= i; j++)
            matrix_set(out, i, j, 0 - matrix_get(out, i, j));
    matrix_mirror_lower(out);
    return MERCER_OK;
}

mercer_status repair_matrix(mercer_context *context, Arena *arena, Repair *repair, Matrix out) {
    if (repair->spectrum.values && repair->method != MERCER_REPAIR_SHIFT)
        return rebuild(context, arena, repair, out);
    Operator shifted;
    Matrix device;
    TRY(operator_shifted(context, arena, &repair->k, NULL, repair->shift, &shifted));
    TRY(shifted.backend->stage(context, arena, out, &device));
    TRY(shifted.store(context, shifted.map.self, 0, 0, device));
    return shifted.backend->copy(context, device, out);
}

static mercer_status reflect(mercer_context *context, Arena *arena, double times, Matrix directions,
                             Matrix rows, Matrix out) {
    const Backend *backend = backend_of(context);
    int64_t height = min_int64(BATCH_ROWS, rows.rows);
    Matrix batches, parts;
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, height, rows.columns, &batches));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, height, directions.rows, &parts));
    for (int64_t first = 0; first < rows.rows; first += height) {
        int64_t count = min_int64(height, rows.rows - first);
        Matrix batch = matrix_rows(batches, 0, count), along = matrix_rows(parts, 0, count);
        TRY(backend->copy(context, matrix_rows(rows, first, count), batch));
        TRY(backend->dense->multiply(context, 1, batch, matrix_transposed(directions), 0, along));
        TRY(backend->dense->multiply(context, -times, along, directions, 1, batch));
        TRY(backend->copy(context, batch, matrix_rows(out, first, count)));
        TRY(progress_report(context, (double)(first + count) / (double)rows.rows));
    }
    return MERCER_OK;
}

mercer_status repair_rows(mercer_context *context, mercer_repair_method method, Matrix directions,
                          Matrix rows, Matrix out) {
    if (directions.rows == 0) {
        matrix_copy(rows, out);
        return MERCER_OK;
    }
    Arena arena = {0};
    return arena_finish(&arena, reflect(context, &arena, removals(method), directions, rows, out));
}
