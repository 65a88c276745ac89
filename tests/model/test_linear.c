#include "model/fitted.h"

static const double X[] = {1, 2, 3}, Y[] = {1, 2, 2};

static mercer_dataset three_points(void) {
    return (mercer_dataset){.x = mercer_matrix_float64(X, 3, 1),
                            .y = mercer_matrix_float64(Y, 3, 1)};
}

static Matrix array_of(Fixture *f, const mercer_model *model, const char *name) {
    Matrix view;
    assert_ok(f, mercer_model_array(f->context, model, name, &view));
    return view;
}

static bool two_powers(void *allowed, const mercer_matrix *x, const mercer_matrix *out) {
    for (int64_t i = 0; i < x->rows; i++)
        for (int j = 0; j < 2; j++)
            matrix_set(*out, i, j, pow(matrix_get(*x, i, 0), j + 1));
    return *(bool *)allowed;
}

static void a_callback_is_a_basis(void **state) {
    Fixture *f = *state;
    bool allowed = true;
    mercer_basis basis = {.callback = two_powers, .user = &allowed, .dimension = 2};
    mercer_dataset data = three_points();
    mercer_linear_options options;
    mercer_linear_options_init(&options, sizeof options);
    options.lambda = 1;
    options.intercept = false;
    options.alpha = true;
    mercer_model *model = NULL;
    assert_ok(f, mercer_ridge_fit(f->context, &basis, &data, &options, &model));
    assert_close(matrix_get(array_of(f, keep(f, model), "weights"), 1, 0), 1.0 / 21, 1e-16);
    assert_close(matrix_get(array_of(f, model, "coefficients"), 2, 0), -2.0 / 7, 1e-15);
    assert_close(matrix_get(predict(f, model, mercer_matrix_float64(&(double){4}, 1, 1)), 0, 0),
                 68.0 / 21, 1e-15);
    size_t size = 0;
    assert_fails(f, mercer_model_serialize(f->context, model, NULL, 0, &size),
                 MERCER_INVALID_ARGUMENT, "callback");
    assert_fails(f, mercer_least_squares_fit(f->context, &basis, &data, &options, &model),
                 MERCER_INVALID_ARGUMENT, "takes no lambda");
    allowed = false;
    assert_fails(f, mercer_ridge_fit(f->context, &basis, &data, NULL, &model), MERCER_CANCELLED,
                 "callback");
    basis.degree = 2;
    assert_fails(f, mercer_ridge_fit(f->context, &basis, &data, NULL, &model),
                 MERCER_INVALID_ARGUMENT, "only one of");
}

/* At the minimum, each feature's product with the residuals is lambda times its weight. */
static void assert_stationary(Fixture *f, const mercer_model *model, mercer_dataset data,
                              bool bounded) {
    Matrix fitted = predict(f, model, data.x), weights = array_of(f, model, "weights");
    for (int64_t j = 0; j < data.y.columns; j++) {
        double lambda = matrix_get(array_of(f, model, "lambdas"), 0, j);
        for (int64_t k = 0; k < data.x.columns; k++) {
            long double slope = -lambda * matrix_get(weights, k, j);
            for (int64_t i = 0; i < data.x.rows; i++)
                slope += (long double)matrix_get(data.x, i, k) *
                         (matrix_get(data.y, i, j) - matrix_get(fitted, i, j));
            if (bounded && matrix_get(weights, k, j) == 0)
                slope = fmaxl(slope, 0);
            assert_close((double)slope, 0, 1e-9);
        }
    }
}

/* The variance of f at the origin is the intercept's. */
static void assert_variances_agree(Fixture *f, const mercer_model *model, int64_t columns) {
    Matrix origin = random_matrix(f, MERCER_FLOAT32, 1, columns);
    Matrix covariance = random_matrix(f, MERCER_FLOAT64, columns + 1, columns + 1);
    mercer_error_bars bars = {.std_f = random_matrix(f, MERCER_FLOAT64, 1, 2)};
    matrix_fill(origin, 0);
    assert_ok(f, mercer_model_predict_error_bars(f->context, model, &origin, 0, &bars));
    assert_ok(f, mercer_linear_covariance(f->context, model, 1, &covariance));
    assert_close(pow(matrix_get(bars.std_f, 0, 1), 2) / matrix_get(covariance, 0, 0), 1, 1e-9);
}

static void check_shape(Fixture *f, int64_t rows, int64_t columns, bool dependent) {
    mercer_dataset data = {.x = random_matrix(f, MERCER_FLOAT64, rows, columns),
                           .y = random_matrix(f, MERCER_FLOAT32, rows, 2)};
    if (dependent) {
        matrix_copy(matrix_columns(data.x, 0, 1), matrix_columns(data.x, 1, 1));
        matrix_copy(matrix_rows(data.x, 0, 1), matrix_rows(data.x, 1, 1));
    }
    mercer_model *model = NULL;
    assert_ok(f, mercer_least_squares_fit(f->context, NULL, &data, NULL, &model));
    assert_stationary(f, keep(f, model), data, false);
    Matrix values = random_matrix(f, MERCER_FLOAT64, 1, min_int64(rows, columns));
    assert_ok(f, mercer_linear_singular_values(f->context, model, &values));
    assert_true((matrix_get(values, 0, values.columns - 1) == 0) == (dependent || rows <= columns));

    mercer_linear_options options;
    mercer_linear_options_init(&options, sizeof options);
    options.scale = MERCER_SCALE_NONE;
    for (int bounded = 0; bounded < 2; bounded++) {
        options.positive = bounded;
        assert_ok(f, mercer_ridge_fit(f->context, NULL, &data, &options, &model));
        assert_stationary(f, keep(f, model), data, bounded);
    }
    assert_ok(f, mercer_bayes_fit(f->context, NULL, &data, NULL, &model));
    assert_variances_agree(f, keep(f, model), columns);
}

static void every_method_finds_the_minimum(void **state) {
    Fixture *f = *state;
    static const int64_t SHAPES[][2] = {{9, 2}, {5000, 40}, {300, 270}, {20, 20}, {12, 70}};
    assert_ok(f, mercer_context_set_threads(f->context, 2));
    for (size_t k = 0; k < 2 * (sizeof SHAPES / sizeof *SHAPES); k++)
        check_shape(f, SHAPES[k / 2][0], SHAPES[k / 2][1], k % 2);
}

static void error_bars_check_their_arguments(void **state) {
    Fixture *f = *state;
    mercer_dataset data = three_points();
    mercer_model *model = NULL;
    assert_ok(f, mercer_least_squares_fit(f->context, NULL, &data, NULL, &model));
    mercer_error_bars bars = {.upper = random_matrix(f, MERCER_FLOAT64, 3, 1)};
    assert_fails(f, mercer_model_predict_error_bars(f->context, keep(f, model), &data.x, 95, &bars),
                 MERCER_INVALID_ARGUMENT, "level is 95");
    assert_fails(f, mercer_linear_covariance(f->context, model, 0, &bars.upper),
                 MERCER_INVALID_ARGUMENT, "must be 2 x 2");
    assert_fails(
        f, mercer_model_predict_error_bars(f->context, fit(f, "rbf", data), &data.x, 0.9, &bars),
        MERCER_INVALID_ARGUMENT, "has no error bars");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_callback_is_a_basis),
        TEST(every_method_finds_the_minimum),
        TEST(error_bars_check_their_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
