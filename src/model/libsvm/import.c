/* LIBSVM's form as one of our SVMs, which is how it predicts. The classes keep LIBSVM's order, and
 * with it the way that ties are broken. */
#include "base/number.h"
#include "base/options.h"
#include "model/libsvm/libsvm.h"

#include <stdio.h>

enum {
    EXPRESSION_CAPACITY = 160
};

typedef struct Import {
    const LibsvmModel *form;
    int64_t base, width; /* the indices that become columns */
    bool probabilities;
} Import;

static void spell_kernel(mercer_libsvm_kernel kernel, char text[EXPRESSION_CAPACITY]) {
    char gamma[NUMBER_CAPACITY], coef0[NUMBER_CAPACITY];
    number_format(kernel.gamma, gamma);
    number_format(kernel.coef0, coef0);
    bool valid = kernel.degree > 0 && kernel.gamma > 0 && kernel.coef0 >= 0;
    if (kernel.type == MERCER_LIBSVM_POLYNOMIAL)
        (void)snprintf(text, EXPRESSION_CAPACITY, "%s(degree=%d, gamma=%s, coef0=%s)",
                       valid ? "poly" : "power", kernel.degree, gamma, coef0);
    else if (kernel.type == MERCER_LIBSVM_SIGMOID)
        (void)snprintf(text, EXPRESSION_CAPACITY, "sigmoid(gamma=%s, coef0=%s)", gamma, coef0);
    else if (kernel.type == MERCER_LIBSVM_RBF)
        (void)snprintf(text, EXPRESSION_CAPACITY, "rbf(gamma=%s)", gamma);
    else
        (void)snprintf(text, EXPRESSION_CAPACITY, "%s", LIBSVM_KERNELS[kernel.type]);
}

static void release_kernel(void *kernel) {
    mercer_kernel_destroy(kernel);
}

mercer_status libsvm_parse_kernel(mercer_context *context, Arena *arena,
                                  mercer_libsvm_kernel kernel, mercer_kernel **parsed) {
    char text[EXPRESSION_CAPACITY];
    spell_kernel(kernel, text);
    TRY(mercer_kernel_parse(context, text, parsed));
    return arena_adopt(context, arena, *parsed, release_kernel);
}

static void release_model(void *model) {
    mercer_model_destroy(model);
}

mercer_status adopt_model(mercer_context *context, Arena *arena, mercer_model *model) {
    return arena_adopt(context, arena, model, release_model);
}

static bool is_precomputed(const LibsvmModel *form) {
    return form->kernel.type == MERCER_LIBSVM_PRECOMPUTED;
}

/* The highest index that the model reads. */
static int64_t highest_index(const LibsvmModel *form) {
    int64_t highest = is_precomputed(form) ? 0 : form->vectors.columns - 1;
    for (int64_t i = 0; is_precomputed(form) && i < form->vectors.rows; i++)
        highest = max_int64(highest, (int64_t)matrix_get(form->vectors, i, 0));
    return highest;
}

static mercer_status add_scaled(mercer_context *context, State *state, const char *name,
                                Matrix source, double factor) {
    Matrix copy;
    TRY(state_add_array(context, state, name, source.rows, source.columns, &copy));
    for (int64_t i = 0; i < source.rows; i++)
        for (int64_t j = 0; j < source.columns; j++)
            matrix_set(copy, i, j, factor * matrix_get(source, i, j));
    return MERCER_OK;
}

static mercer_status add_vectors(mercer_context *context, const Import *import, State *state) {
    const LibsvmModel *form = import->form;
    Matrix support, points = form->vectors;
    TRY(state_set(context, state, "support_vectors", json_integer(points.rows)));
    TRY(add_scaled(context, state, "coefficients", form->coefficients, libsvm_sign(form)));
    TRY(state_add_array(context, state, "support", points.rows, 1, &support));
    for (int64_t i = 0; i < points.rows; i++)
        matrix_set(support, i, 0,
                   is_precomputed(form) ? matrix_get(points, i, 0) - (double)import->base
                                        : (double)i);
    if (is_precomputed(form))
        return MERCER_OK;
    Arena arena = {0};
    points = matrix_columns(points, import->base, import->width);
    return arena_finish(&arena, state_add_rows(context, &arena, state, "points", points, &points));
}

static mercer_status add_machines(mercer_context *context, const Import *import, State *state) {
    const LibsvmModel *form = import->form;
    int64_t k = form->class_count, pairs = libsvm_pair_count(form);
    TRY(add_scaled(context, state, "intercepts", mercer_matrix_float64(form->rho, 1, pairs),
                   -libsvm_sign(form)));
    if (!libsvm_classifies(form))
        return MERCER_OK;
    TRY(add_scaled(context, state, "classes", mercer_matrix_float64(form->labels, 1, k), 1));
    TRY(add_scaled(context, state, "support_counts", mercer_matrix_float64(form->counts, 1, k), 1));
    if (!import->probabilities)
        return MERCER_OK;
    Matrix sigmoids;
    TRY(state_add_array(context, state, "sigmoids", 2, pairs, &sigmoids));
    for (int64_t pair = 0; pair < pairs; pair++) {
        matrix_set(sigmoids, 0, pair, -form->a[pair]);
        matrix_set(sigmoids, 1, pair, form->b[pair]);
    }
    return MERCER_OK;
}

static mercer_status record(mercer_context *context, const Import *import, mercer_model **model) {
    const LibsvmModel *form = import->form;
    int64_t rows = max_int64(form->vectors.rows, 1);
    mercer_dataset shape = {mercer_matrix_float64(NULL, rows, import->width),
                            mercer_matrix_float64(NULL, rows, 1)};
    TRY(model_begin(context, &SVM_KIND, &shape, model));
    State *state = &(*model)->state;
    mercer_svm_options options;
    mercer_svm_options_init(&options, sizeof options);
    options.type = form->type;
    options.probability = import->probabilities;
    options.scale = MERCER_SCALE_NONE;
    TRY(options_save(context, mercer_svm_option_table(), &options, state));
    char kernel[EXPRESSION_CAPACITY];
    spell_kernel(form->kernel, kernel);
    TRY(state_set(context, state, "kernel", json_string(kernel)));
    TRY(state_set(context, state, "index_base", json_integer(import->base)));
    TRY(model_add_note(context, *model,
                       "This is LIBSVM's model, whose file does not say how it was trained: the "
                       "rows are its support vectors, and the solver's settings are defaults."));
    TRY(add_vectors(context, import, state));
    return add_machines(context, import, state);
}

static mercer_status import_model(mercer_context *context, Import import, mercer_model **model) {
    mercer_model *made = NULL;
    mercer_status status = record(context, &import, &made);
    return model_finish(context, status, made, model);
}

static mercer_status load(mercer_context *context, Arena *arena, const char *path,
                          mercer_model **model) {
    LibsvmModel *form;
    TRY(libsvm_model_borrow(context, arena, &form));
    TRY(libsvm_model_read(context, path, form));
    if (form->class_count == 1)
        return FAIL(context, MERCER_BAD_FILE,
                    "%s has only one class, so only svm-predict can use it", path);
    int64_t base = is_precomputed(form) || !form->rows.has_zero;
    Import import = {form, base, max_int64(highest_index(form) + 1 - base, 1), form->b != NULL};
    return import_model(context, import, model);
}

mercer_status libsvm_load(mercer_context *context, const char *path, mercer_model **model) {
    Arena arena = {0};
    return arena_finish(&arena, load(context, &arena, path, model));
}

static mercer_status predict(mercer_context *context, Arena *arena, const LibsvmModel *form,
                             Matrix x, Matrix out) {
    int64_t highest = highest_index(form);
    if (is_precomputed(form) && x.columns <= highest)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the model needs the kernel's values with training row %" PRId64
                    ", but the data's highest index is %" PRId64,
                    highest, x.columns - 1);
    Import import = {form, 0, max_int64(x.columns, highest + 1), out.columns > 1};
    x.columns = matrix_is_sparse(x) ? import.width : x.columns;
    mercer_model *model;
    TRY(import_model(context, import, &model));
    TRY(adopt_model(context, arena, model));
    if (!import.probabilities)
        return mercer_model_predict(context, model, &x, &out);
    Matrix chances = matrix_columns(out, 1, form->class_count);
    TRY(mercer_svm_probabilities(context, model, &x, &chances));
    for (int64_t i = 0; i < out.rows; i++) {
        int64_t best = 0;
        for (int64_t c = 1; c < chances.columns; c++)
            best = matrix_get(chances, i, c) > matrix_get(chances, i, best) ? c : best;
        matrix_set(out, i, 0, form->labels[best]);
    }
    return MERCER_OK;
}

mercer_status mercer_libsvm_predict(mercer_context *context, const mercer_libsvm_model *model,
                                    const mercer_matrix *x, const mercer_matrix *out) {
    REQUIRE(context, model);
    REQUIRE(context, out);
    TRY(matrix_check_view(context, "x", x));
    int64_t width = model->b && out->columns > 1 ? 1 + model->class_count : 1;
    TRY(matrix_check_output(context, "out", out, x->rows, width));
    if (x->rows == 0)
        return MERCER_OK;
    if (model->class_count == 1) {
        matrix_fill(*out, 1);
        matrix_fill(matrix_columns(*out, 0, 1), model->labels[0]);
        return MERCER_OK;
    }
    Arena arena = {0};
    return arena_finish(&arena, predict(context, &arena, model, *x, *out));
}
