/* Fitting feature maps, and comparing them with their kernels. */
#ifndef MERCER_TESTS_MODEL_MAPS_H
#define MERCER_TESTS_MODEL_MAPS_H

#include "fitted.h"

static inline void release_kernel(void *kernel) {
    mercer_kernel_destroy(kernel);
}

static inline mercer_kernel *parse(Fixture *f, const char *expression) {
    mercer_kernel *kernel = NULL;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    assert_ok(f, arena_adopt(f->context, &f->arena, kernel, release_kernel));
    return kernel;
}

static inline mercer_features_options by_method(mercer_feature_method method, double dim) {
    mercer_features_options options;
    mercer_features_options_init(&options, sizeof options);
    options.method = method;
    options.dim = dim;
    return options;
}

static inline mercer_model *fit_map(Fixture *f, const char *expression, Matrix x,
                                    const mercer_features_options *options) {
    mercer_model *model = NULL;
    assert_ok(f, mercer_features_fit(f->context, parse(f, expression), &x, NULL, options, &model));
    return keep(f, model);
}

static inline void assert_refused(Fixture *f, const char *expression, Matrix x,
                                  const mercer_features_options *options, mercer_status status,
                                  const char *words) {
    mercer_model *model = NULL;
    assert_fails(f,
                 mercer_features_fit(f->context, parse(f, expression), &x, NULL, options, &model),
                 status, words);
    assert_null(model);
}

static inline double row_dot(Matrix a, int64_t i, int64_t j) {
    long double sum = 0;
    for (int64_t k = 0; k < a.columns; k++)
        sum += (long double)matrix_get(a, i, k) * matrix_get(a, j, k);
    return (double)sum;
}

/* The largest error of the features' Gram matrix, over the kernel's largest value. */
static inline double gram_error(Fixture *f, const mercer_model *model, Matrix x) {
    Matrix features = predict(f, model, x);
    Matrix k = random_matrix(f, MERCER_FLOAT64, x.rows, x.rows);
    mercer_kernel *kernel = parse(f, mercer_model_text(model, "kernel"));
    assert_ok(f, mercer_kernel_gram(f->context, kernel, &x, NULL, &k));
    double error = 0;
    double largest = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            error = fmax(error, fabs(row_dot(features, i, j) - matrix_get(k, i, j)));
            largest = fmax(largest, fabs(matrix_get(k, i, j)));
        }
    }
    return error / largest;
}

static inline void assert_survives_saving(Fixture *f, const mercer_model *model, Matrix x) {
    size_t size = 0;
    assert_ok(f, mercer_model_serialize(f->context, model, NULL, 0, &size));
    char *bytes = arena_allocate(f->context, &f->arena, (int64_t)size, 1);
    assert_ok(f, mercer_model_serialize(f->context, model, bytes, size, &size));
    mercer_model *loaded = NULL;
    assert_ok(f, mercer_model_deserialize(f->context, bytes, size, &loaded));
    assert_true(same_bits(predict(f, keep(f, loaded), x), predict(f, model, x)));
    assert_string_equal(mercer_model_target_names(loaded)[0], mercer_model_target_names(model)[0]);
}

#endif
