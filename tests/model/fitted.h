/* A small fitted model, for tests of what all models share. */
#ifndef MERCER_TESTS_MODEL_FITTED_H
#define MERCER_TESTS_MODEL_FITTED_H

#include "base/scratch.h"

static inline mercer_dataset named_data(Fixture *f, int64_t rows) {
    static const char *const COLUMNS[] = {"depth", "size \"µm\"", "age"};
    static const char *const TARGETS[] = {"yield", "cost"};
    Matrix x = random_matrix(f, MERCER_FLOAT64, rows, 3);
    Matrix y = random_matrix(f, MERCER_FLOAT64, rows, 2);
    return (mercer_dataset){x, y, .column_names = COLUMNS, .target_names = TARGETS};
}

static inline void release_model(void *model) {
    mercer_model_destroy(model);
}

/* Hands the model to the fixture. */
static inline mercer_model *keep(Fixture *f, mercer_model *model) {
    assert_ok(f, arena_adopt(f->context, &f->arena, model, release_model));
    return model;
}

static inline mercer_model *fit(Fixture *f, const char *expression, mercer_dataset data) {
    mercer_kernel *kernel = NULL;
    mercer_model *model = NULL;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    assert_ok(f, mercer_kernel_ridge_fit(f->context, kernel, &data, NULL, &model));
    mercer_kernel_destroy(kernel);
    return keep(f, model);
}

static inline Matrix predict(Fixture *f, const mercer_model *model, Matrix x) {
    Matrix out = random_matrix(f, MERCER_FLOAT64, x.rows, mercer_model_target_count(model));
    assert_ok(f, mercer_model_predict(f->context, model, &x, &out));
    return out;
}

static inline bool same_bits(Matrix a, Matrix b) {
    return memcmp(a.data, b.data, (size_t)(a.rows * a.columns) * sizeof(double)) == 0;
}

static inline void assert_same(Matrix a, Matrix b, double tolerance) {
    assert_true(a.rows == b.rows && a.columns == b.columns);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            assert_close(matrix_get(a, i, j), matrix_get(b, i, j), tolerance);
}

#endif
