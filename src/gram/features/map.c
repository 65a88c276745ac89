/* Fitting and opening a map, by any method. */
#include "base/options.h"
#include "base/selection.h"
#include "gram/features/method.h"
#include "gram/product.h"
#include "gram/symmetry.h"
#include "kernel/coordinates.h"
#include "solve/columns.h"

#include <math.h>
#include <stdio.h>

enum {
    WORKING_ROWS = 4, /* computing one row of features takes the memory of this many */
    SAMPLE_ROWS = 32,
    SAMPLE_ENTRIES = 1 << 22
};

mercer_status feature_check_memory(mercer_context *context, int64_t dimension, int64_t rows) {
    if (dimension == INT64_MAX)
        return FAIL(context, MERCER_OUT_OF_MEMORY,
                    "the map has more than 9.2e18 features, which no memory holds");
    char purpose[64];
    (void)snprintf(purpose, sizeof purpose, "a map with %" PRId64 " features", dimension);
    return mercer_context_check_memory(context, sizeof(double) * (double)dimension * (double)rows,
                                       purpose);
}

mercer_status feature_map_apply(mercer_context *context, const FeatureMap *map, Matrix x,
                                Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, map->apply(context, &arena, map, x, out));
}

mercer_status lower_leaf(mercer_context *context, Arena *arena, const Node *term,
                         int64_t column_count, const Leaf **leaf) {
    Program program;
    TRY(program_lower(context, arena, &(mercer_kernel){.root = (Node *)term}, column_count,
                      &program));
    *leaf = program.leaves;
    return MERCER_OK;
}

static mercer_status make_source(mercer_context *context, State *state, const mercer_kernel *kernel,
                                 int64_t column_count, MapSource *source) {
    Program *program;
    ALLOCATE(context, &state->arena, program, 1);
    *source = (MapSource){state, kernel, program, column_count, {0}};
    TRY(state_require_array(context, state, "centre", 1, column_count, &source->centre));
    return program_lower(context, &state->arena, kernel, column_count, program);
}

/* |F F' - K| / |K|. */
static mercer_status compare_grams(mercer_context *context, Arena *arena, Matrix features, Matrix k,
                                   double *error) {
    const Backend *backend = backend_of(context);
    Matrix f, device, product;
    TRY(matrix_duplicate(context, arena, k, &product));
    TRY(backend_import(context, arena, backend, features, MERCER_FLOAT64, &f));
    TRY(backend->stage(context, arena, product, &device));
    TRY(backend->dense->multiply(context, 1, f, matrix_transposed(f), 0, device));
    TRY(backend->copy(context, device, product));
    long double misfit = 0;
    long double size = 0;
    for (int64_t i = 0; i < k.rows * k.columns; i++) {
        long double exact = entries(k)[i];
        misfit += (entries(product)[i] - exact) * (entries(product)[i] - exact);
        size += exact * exact;
    }
    *error = fmin((double)sqrtl(misfit / (size > 0 ? size : 1)), DBL_MAX);
    return MERCER_OK;
}

static mercer_status measure_error(mercer_context *context, Arena *arena, const MapSource *source,
                                   const FeatureMap *map, Matrix x) {
    int64_t indices[SAMPLE_ROWS];
    int64_t count = min_int64(SAMPLE_ROWS, max_int64(2, SAMPLE_ENTRIES / map->dimension));
    Selection sample = {indices, min_int64(count, x.rows)};
    for (int64_t i = 0; i < sample.count; i++)
        indices[i] = (2 * i + 1) * x.rows / (2 * sample.count);
    Matrix rows, features, k;
    TRY(matrix_gather(context, arena, x, sample, select_all(x.columns), &rows));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows.rows, map->dimension, &features));
    TRY(feature_map_apply(context, map, rows, features));
    if (kernel_is_precomputed(source->kernel))
        TRY(matrix_gather(context, arena, x, sample, sample, &rows));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows.rows, rows.rows, &k));
    Basis basis;
    TRY(basis_prepare(context, arena, source->program, rows, MERCER_FLOAT64, &basis));
    TRY(basis_gram(context, &basis, NULL, k));
    double error = 0;
    TRY(compare_grams(context, arena, features, k, &error));
    return state_set(context, source->state, "error", json_real(error));
}

static mercer_status fit(mercer_context *context, Arena *arena, State *state,
                         const mercer_kernel *kernel, const KernelData *data,
                         const FeatureOptions *options, FeatureMap *map) {
    const FeatureMethod *method;
    TRY(method_choose(context, kernel, options, &method));
    if (kernel_is_precomputed(kernel))
        TRY(check_symmetric(context, data->x));
    TRY(options_save(context, METHOD_OPTION, options, state));
    MapSource source;
    TRY(state_add_array(context, state, "centre", 1, data->x.columns, &source.centre));
    matrix_fill(source.centre, 0);
    TRY(make_source(context, state, kernel, data->x.columns, &source));
    TRY(program_check_domain(context, source.program, "x", data->x));
    if (method->fit)
        TRY(method->fit(context, arena, &source, data, options));
    TRY(method->open(context, &source, map));
    TRY(feature_check_memory(context, map->dimension, WORKING_ROWS));
    if (method->approximate)
        TRY(measure_error(context, arena, &source, map, data->x));
    if (options->prior)
        TRY(prior_fit(context, arena, state, options->prior, map->dimension));
    TRY(prior_open(context, state, map));
    return state_set(context, state, "dimension", json_integer(map->dimension));
}

mercer_status feature_map_fit(mercer_context *context, State *state, const mercer_kernel *kernel,
                              const KernelData *data, const FeatureOptions *options,
                              FeatureMap *map) {
    Arena arena = {0};
    return arena_finish(&arena, fit(context, &arena, state, kernel, data, options, map));
}

mercer_status feature_map_open(mercer_context *context, State *state, const mercer_kernel *kernel,
                               int64_t column_count, FeatureMap *map) {
    if (!kernel)
        return FAIL(context, MERCER_BAD_FILE, "the model has no kernel");
    FeatureOptions options = FEATURE_DEFAULTS;
    const FeatureMethod *method;
    MapSource source;
    int64_t dimension = 0;
    TRY(options_load(context, METHOD_OPTION, state, &options));
    TRY(method_choose(context, kernel, &options, &method));
    TRY(state_require_count(context, state, "dimension", INT64_MAX - 1, &dimension));
    TRY(make_source(context, state, kernel, column_count, &source));
    TRY(method->open(context, &source, map));
    TRY(prior_open(context, state, map));
    if (map->dimension != dimension)
        return FAIL(context, MERCER_BAD_FILE,
                    "the model's 'dimension' is %" PRId64 ", but its map has %" PRId64 " features",
                    dimension, map->dimension);
    return feature_check_memory(context, dimension, WORKING_ROWS);
}
