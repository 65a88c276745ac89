#include "maps.h"

static const double T = 1.7e9;

static Matrix shifted(Fixture *f, Matrix x, double shift) {
    Matrix moved = random_matrix(f, MERCER_FLOAT64, x.rows, x.columns);
    for (int64_t i = 0; i < x.rows * x.columns; i++)
        ((double *)moved.data)[i] = ((double *)x.data)[i] + shift;
    return moved;
}

static void the_series_has_its_worked_values(void **state) {
    static const double CASES[][2] = {
        {2, 0.410424993}, {4, 0.574594990}, {9, 0.606502457}, {300, 0.606530660}};
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64((double[]){1, 2}, 2, 1);
    mercer_features_options options = by_method(MERCER_FEATURES_TAYLOR, NAN);
    for (int i = 0; i < 4; i++) {
        options.order = CASES[i][0];
        mercer_model *model = fit_map(f, "rbf(sigma=1)", x, &options);
        Matrix psi = predict(f, model, x);
        assert_int_equal(psi.columns, options.order + 1);
        assert_close(row_dot(psi, 0, 1), CASES[i][1], 5e-10);
        assert_close(mercer_model_number(model, "error_bound"), 1 - row_dot(psi, 1, 1), 1e-14);
    }
}

/* exp(-1800) underflows and 60^3600 overflows, but the features do neither. */
static void the_series_reaches_high_orders(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64((double[]){60, 59, 0, 1e-200, -60}, 5, 1);
    mercer_features_options options = by_method(MERCER_FEATURES_TAYLOR, NAN);
    options.order = 5000;
    mercer_model *model = fit_map(f, "rbf(l=1)", x, &options);
    assert_close(gram_error(f, model, x), 0, 1e-11);
    Matrix far = mercer_matrix_float64((double[]){1e308}, 1, 1);
    assert_close(row_dot(predict(f, model, far), 0, 0), 0, 0);
}

static void the_series_leaves_an_origin_that_is_useless(void **state) {
    Fixture *f = *state;
    mercer_features_options options = by_method(MERCER_FEATURES_TAYLOR, NAN);
    options.order = 1;
    for (int i = 0; i < 2; i++) {
        options.centre = i == 0;
        Matrix x = mercer_matrix_float64((double[]){i * T + 1, i * T + 2}, 2, 1);
        Matrix psi = predict(f, fit_map(f, "rbf(l=1)", x, &options), x);
        assert_close(row_dot(psi, 0, 1), 0.75 * exp(-0.25), 1e-15);
    }
}

static void the_grid_has_its_worked_value(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64((double[]){0, 1}, 2, 1);
    mercer_features_options options = by_method(MERCER_FEATURES_GRID, NAN);
    options.step = 0.5;
    assert_close(row_dot(predict(f, fit_map(f, "rbf(gamma=0.5)", x, &options), x), 0, 1), exp(-0.5),
                 1e-8);
    options.low = -4;
    options.high = 5;
    Matrix psi = predict(f, fit_map(f, "rbf(gamma=2)", x, &options), x);
    assert_int_equal(psi.columns, 19);
    assert_close(matrix_get(psi, 1, 9), sqrt(0.5) * pow(8 / M_PI, 0.25) * exp(-4 * 0.25), 1e-14);
}

static void gaussian_maps_meet_their_goal_anywhere(void **state) {
    static const char *const KERNELS[] = {"rbf[0](l=0.3)", "2.5 * rbf[2,0](l=[1, 3])",
                                          "rbf[0,1](cov=[[2, 1], [1, 2]])"};
    Fixture *f = *state;
    Matrix x = shifted(f, random_matrix(f, MERCER_FLOAT64, 20, 3), T);
    for (int i = 0; i < 6; i++) {
        mercer_features_options options =
            by_method(i % 2 ? MERCER_FEATURES_GRID : MERCER_FEATURES_TAYLOR, NAN);
        mercer_model *model = fit_map(f, KERNELS[i / 2], x, &options);
        assert_close(gram_error(f, model, x), 0, 2e-8);
        assert_close(mercer_model_number(model, "error"), 0, 2e-8);
        assert_non_null(strstr(mercer_model_report(model), "\"notes\": []"));
        assert_survives_saving(f, model, x);
    }
}

static void a_goal_that_is_missed_is_noted(void **state) {
    Fixture *f = *state;
    Matrix x = shifted(f, random_matrix(f, MERCER_FLOAT64, 20, 4), T);
    mercer_features_options options = by_method(MERCER_FEATURES_TAYLOR, NAN);
    assert_non_null(
        strstr(mercer_model_report(fit_map(f, "rbf(l=0.3)", x, &options)), "higher order"));
    options.method = MERCER_FEATURES_GRID;
    mercer_model *model = fit_map(f, "rbf", x, &options);
    assert_non_null(strstr(mercer_model_report(model), "coarsened"));
    assert_in_range(mercer_model_target_count(model), 5000, 10000);
    options.step = 1e-4;
    assert_refused(f, "rbf", x, &options, MERCER_OUT_OF_MEMORY, "features");
}

/* An entry's deviation is at most 1 / sqrt(dim), and this allows five. */
static void waves_approach_every_stationary_kernel(void **state) {
    static const char *const KERNELS[] = {"rbf(l=[1, 3])",
                                          "rbf(cov=[[2, 1.5], [1.5, 2]])",
                                          "laplace_l1(l=[1, 3])",
                                          "laplace_l2(l=2)",
                                          "matern32(cov=[[2, -1], [-1, 1]])",
                                          "matern52(l=1)",
                                          "rq(l=1, alpha=0.3)",
                                          "3 * rbf[0](l=1) * matern32[1](l=2) + rq(l=3) + 0.5"};
    Fixture *f = *state;
    Matrix x = shifted(f, random_matrix(f, MERCER_FLOAT64, 8, 2), T);
    mercer_features_options options = by_method(MERCER_FEATURES_FOURIER, 100000);
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++)
        assert_close(gram_error(f, fit_map(f, KERNELS[i], x, &options), x), 0,
                     5 / sqrt(options.dim));
}

static void random_maps_improve_and_follow_the_seed(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 300, 3);
    for (int method = MERCER_FEATURES_FOURIER; method <= MERCER_FEATURES_NYSTROEM; method++) {
        mercer_features_options few = by_method((mercer_feature_method)method, 11);
        mercer_features_options many = by_method((mercer_feature_method)method, 250);
        mercer_context_set_seed(f->context, 1);
        mercer_model *model = fit_map(f, "matern52", x, &many);
        assert_true(mercer_model_number(model, "error") <
                    mercer_model_number(fit_map(f, "matern52", x, &few), "error") / 2);
        assert_survives_saving(f, model, x);
        Matrix psi = predict(f, model, x);
        assert_true(same_bits(psi, predict(f, fit_map(f, "matern52", x, &many), x)));
        mercer_context_set_seed(f->context, 2);
        assert_false(same_bits(psi, predict(f, fit_map(f, "matern52", x, &many), x)));
    }
}

static void float32_waves_keep_five_digits(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT32, 50, 3);
    Matrix out = random_matrix(f, MERCER_FLOAT32, 50, 200);
    mercer_features_options options = by_method(MERCER_FEATURES_FOURIER, 200);
    for (int i = 0; i < 2; i++) {
        mercer_model *model = fit_map(f, i ? "rbf(l=1e-7)" : "rbf(l=1)", x, &options);
        Matrix psi = predict(f, model, x);
        assert_ok(f, mercer_model_predict(f->context, model, &x, &out));
        for (int64_t k = 0; k < x.rows * out.columns; k++)
            assert_close(((float *)out.data)[k], ((double *)psi.data)[k], 1e-5 * sqrt(2.0 / 200));
    }
    assert_refused(f, "rbf(l=1e-16)", x, &options, MERCER_NUMERICAL_ERROR, "too narrow");
}

static void landmarks_that_span_the_kernel_are_exact(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 60, 2);
    mercer_features_options options = by_method(MERCER_FEATURES_NYSTROEM, 25);
    mercer_model *model = fit_map(f, "poly", x, &options);
    assert_close(mercer_model_number(model, "rank"), 6, 0);
    assert_close(gram_error(f, model, x), 0, 1e-12);

    Matrix k = random_matrix(f, MERCER_FLOAT64, 60, 60);
    assert_ok(f, mercer_kernel_gram(f->context, parse(f, "poly"), &x, NULL, &k));
    model = fit_map(f, "precomputed", k, &options);
    assert_close(gram_error(f, model, k), 0, 1e-12);
    assert_survives_saving(f, model, k);
    model = fit_map(f, "sigmoid(gamma=1, coef0=-1)", x, &options);
    assert_non_null(strstr(mercer_model_report(model), "indefinite"));
}

static void sparse_rows_give_the_same_features(void **state) {
    Fixture *f = *state;
    Matrix dense = mercer_matrix_float64((double[]){1, 0, 0, 0, 0.5, 2}, 3, 2);
    Matrix sparse =
        mercer_matrix_sparse((double[]){1, 0.5, 2}, MERCER_FLOAT64, (int32_t[]){0, 0, 1},
                             (int32_t[]){0, 1, 1, 3}, sizeof(int32_t), 3, 2);
    for (int method = MERCER_FEATURES_EXACT; method <= MERCER_FEATURES_NYSTROEM; method++) {
        mercer_features_options options = by_method((mercer_feature_method)method, NAN);
        const char *kernel = method == MERCER_FEATURES_EXACT ? "poly" : "rbf(l=1)";
        Matrix expected = predict(f, fit_map(f, kernel, dense, &options), dense);
        Matrix psi = predict(f, fit_map(f, kernel, sparse, &options), sparse);
        assert_int_equal(psi.columns, expected.columns);
        for (int64_t k = 0; k < psi.rows * psi.columns; k++)
            assert_close(((double *)psi.data)[k], ((double *)expected.data)[k], 1e-13);
    }
}

static void what_does_not_apply_is_refused(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 5, 2);
    mercer_status invalid = MERCER_INVALID_ARGUMENT;
    assert_refused(f, "rbf", x, NULL, invalid, "apply are taylor, grid, fourier, nystroem");
    mercer_features_options options = by_method(MERCER_FEATURES_TAYLOR, 5);
    assert_refused(f, "rbf + 1", x, &options, invalid, "apply are fourier, nystroem");
    options.order = 2;
    assert_refused(f, "rbf", x, &options, invalid, "order 2 gives 6 features, but dim is 5");
    options.method = MERCER_FEATURES_FOURIER;
    assert_refused(f, "rbf", x, &options, invalid, "takes no order");
    options = by_method(MERCER_FEATURES_FOURIER, 2.5);
    assert_refused(f, "rbf", x, &options, invalid, "whole number");
    options.dim = 1e13;
    assert_refused(f, "rbf", x, &options, MERCER_OUT_OF_MEMORY, "10000000000000 features");
    options = by_method(MERCER_FEATURES_NYSTROEM, 2);
    options.landmarks = (int64_t[]){0, 5};
    assert_refused(f, "rbf", x, &options, invalid, "landmarks[1] is 5");
    assert_refused(f, "rbf", matrix_rows(x, 0, 0), &options, invalid, "no rows");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_series_has_its_worked_values),
        TEST(the_series_reaches_high_orders),
        TEST(the_series_leaves_an_origin_that_is_useless),
        TEST(the_grid_has_its_worked_value),
        TEST(gaussian_maps_meet_their_goal_anywhere),
        TEST(a_goal_that_is_missed_is_noted),
        TEST(waves_approach_every_stationary_kernel),
        TEST(random_maps_improve_and_follow_the_seed),
        TEST(float32_waves_keep_five_digits),
        TEST(landmarks_that_span_the_kernel_are_exact),
        TEST(sparse_rows_give_the_same_features),
        TEST(what_does_not_apply_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
