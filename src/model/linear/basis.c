#include "model/linear/basis.h"

#include "base/options.h"
#include "model/expansion.h"

#include <string.h>

enum {
    HIGHEST_DEGREE = 1000
};

static mercer_status apply_callback(mercer_context *context, Arena *arena, const FeatureMap *map,
                                    Matrix x, Matrix out) {
    const mercer_basis *given = map->self;
    TRY(matrix_duplicate(context, arena, x, &x));
    matrix_fill(out, 0);
    if (!given->callback(given->user, &x, &out))
        return FAIL(context, MERCER_CANCELLED, "the basis's callback failed");
    return matrix_check_input(context, "a block of the callback's features", &out);
}

static mercer_status check_given(mercer_context *context, const mercer_basis *given) {
    if ((given->degree != 0) + (given->kernel != NULL) + (given->callback != NULL) > 1)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a basis takes only one of a degree, a kernel and a callback");
    if (given->degree < 0 || given->degree > HIGHEST_DEGREE)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the basis's degree is %" PRId64 ", but must be from 1 to %d", given->degree,
                    HIGHEST_DEGREE);
    if (given->callback && given->dimension < 1)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the basis's dimension is %" PRId64 ", but must be 1 or more",
                    given->dimension);
    return MERCER_OK;
}

mercer_status linear_basis_standardise(mercer_context *context, Arena *arena,
                                       const mercer_dataset *data, bool centred,
                                       LinearBasis *basis) {
    int64_t width = data->x.columns;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, 1, width, &basis->means));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, 1, width, &basis->deviations));
    double *means = basis->means.data, *deviations = basis->deviations.data;
    matrix_column_moments(data->x, data->weights, means, deviations);
    for (int64_t j = 0; j < width; j++) {
        double spread = centred ? deviations[j] : hypot(means[j], deviations[j]);
        deviations[j] = spread > 0 ? spread : 1;
        means[j] = centred ? means[j] : 0;
    }
    return MERCER_OK;
}

static mercer_status fit_kernel_map(mercer_context *context, Arena *arena, mercer_model *model,
                                    const mercer_dataset *data, mercer_scaling scale,
                                    LinearBasis *basis) {
    const mercer_kernel *kernel = basis->given.kernel;
    FeatureOptions options = FEATURE_DEFAULTS;
    if (!kernel_has_finite_rank(kernel))
        options.method = MERCER_FEATURES_NYSTROEM;
    TRY(options_accept(context, mercer_features_option_table(), basis->given.map_options, &options,
                       sizeof options));
    KernelData seen = {data->x, data->weights, data->column_names,
                       scales_each_column(scale, data->x)};
    if (basis->means.data)
        TRY(standardise_rows(context, arena, basis->means, basis->deviations, &seen.x));
    TRY(kernel_resolve(context, &model->state.arena, kernel, &seen, &kernel));
    TRY(model_set_kernel(context, model, kernel));
    TRY(progress_begin(context, "fitting the feature map"));
    TRY(feature_map_fit(context, &model->state, kernel, &seen, &options, &basis->map));
    if (options.method != MERCER_FEATURES_EXACT)
        TRY(model_add_note(context, model,
                           "The basis has %" PRId64 " features that approximate the kernel.",
                           basis->map.dimension));
    return progress_end(context);
}

static mercer_status make_monomials(mercer_context *context, mercer_model *model,
                                    LinearBasis *basis) {
    return feature_map_monomials(context, &model->state.arena, model->column_count, 1,
                                 basis->degree, &basis->map);
}

mercer_status linear_basis_fit(mercer_context *context, mercer_model *model,
                               const mercer_basis *given, const mercer_dataset *data,
                               bool intercept, bool tuned, mercer_scaling *scale,
                               LinearBasis *basis) {
    State *state = &model->state;
    *basis = (LinearBasis){.given = given ? *given : (mercer_basis){0}};
    given = &basis->given;
    TRY(check_given(context, given));
    basis->degree = given->kernel || given->callback ? 0 : max_int64(given->degree, 1);
    bool scaled = *scale == MERCER_SCALE_STANDARD ||
                  (*scale == MERCER_SCALE_AUTO && tuned && basis->degree > 0);
    /* Plain columns are checked by the pass that sums them. */
    if (scaled || basis->degree != 1)
        TRY(matrix_check_input(context, "x", &data->x));
    if (scaled && intercept)
        *scale = MERCER_SCALE_STANDARD;
    if (scaled)
        TRY(linear_basis_standardise(context, &state->arena, data, *scale == MERCER_SCALE_STANDARD,
                                     basis));

    const char *name = given->kernel ? "kernel" : given->callback ? "callback" : "columns";
    TRY(state_set(context, state, "basis", json_string(basis->degree > 1 ? "poly" : name)));
    if (basis->degree > 1)
        TRY(state_set(context, state, "degree", json_integer(basis->degree)));
    Arena scratch = {0};
    if (given->kernel)
        TRY(arena_finish(&scratch, fit_kernel_map(context, &scratch, model, data, *scale, basis)));
    else if (given->callback)
        basis->map = (FeatureMap){given->dimension, given, apply_callback, NULL, "feature"};
    else
        TRY(make_monomials(context, model, basis));
    TRY(feature_check_memory(context, basis->map.dimension, 1));
    return state_set(context, state, "features", json_integer(basis->map.dimension));
}

mercer_status linear_basis_open(mercer_context *context, mercer_model *model, LinearBasis *basis) {
    State *state = &model->state;
    int64_t width = model->column_count;
    const char *name = NULL;
    TRY(state_require_text(context, state, "basis", &name));
    if (state_find_array(state, "means")) {
        TRY(state_require_array(context, state, "means", 1, width, &basis->means));
        TRY(state_require_array(context, state, "deviations", 1, width, &basis->deviations));
    }
    if (strcmp(name, "kernel") == 0)
        return feature_map_open(context, state, model->kernel, width, &basis->map);
    basis->degree = 1;
    if (strcmp(name, "poly") == 0)
        TRY(state_require_count(context, state, "degree", HIGHEST_DEGREE, &basis->degree));
    else if (strcmp(name, "columns") != 0)
        return FAIL(context, MERCER_BAD_FILE, "the model's 'basis' is not known");
    return make_monomials(context, model, basis);
}

static mercer_status map_chunk(mercer_context *context, Arena *arena, const LinearBasis *basis,
                               Matrix x, Matrix out) {
    if (basis->means.data)
        TRY(standardise_rows(context, arena, basis->means, basis->deviations, &x));
    return feature_map_apply(context, &basis->map, x, out);
}

static mercer_status map_features(mercer_context *context, const void *basis, Matrix x,
                                  Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, map_chunk(context, &arena, basis, x, out));
}

Design linear_basis_design(const LinearBasis *basis, Matrix x) {
    bool plain = basis->degree == 1 && !basis->means.data;
    return (Design){x, basis->map.dimension, plain ? NULL : map_features, basis};
}
