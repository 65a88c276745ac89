/* Checks, repairs and components through the C API, on matrices whose spectra are known. */
#include "support.h"

static const double CHAIN[] = {1, 1, 0, 1, 1, 1, 0, 1, 1};

static void the_chain_is_refuted_and_repaired(void **state) {
    Fixture *f = *state;
    Matrix k = mercer_matrix_float64(CHAIN, 3, 3), out = random_matrix(f, MERCER_FLOAT64, 3, 3);
    mercer_check *check;
    mercer_model *model;
    assert_ok(f, mercer_check_matrix(f->context, &k, NULL, &check));
    assert_close(check->value, 1 - M_SQRT2, 1e-14);
    mercer_check_destroy(check);
    assert_ok(f, mercer_repair_fit(f->context, &k, NULL, NULL, &out, &model));
    assert_close(mercer_model_number(model, "distance"), M_SQRT2 - 1, 1e-14);
    mercer_model_destroy(model);
    assert_ok(f, mercer_check_matrix(f->context, &out, NULL, &check));
    assert_int_equal(check->verdict, MERCER_VALID);
    mercer_check_destroy(check);
}

static void a_search_refutes_the_sigmoid(void **state) {
    Fixture *f = *state;
    mercer_kernel *kernel;
    mercer_check *check;
    assert_ok(f, mercer_kernel_parse(f->context, "sigmoid[0](gamma=1, coef0=-1)", &kernel));
    assert_ok(f, mercer_check_kernel(f->context, kernel, NULL, NULL, &check));
    mercer_kernel_destroy(kernel);
    double value = 0;
    for (int64_t i = 0; i < check->rows; i++)
        for (int64_t j = 0; j < check->rows; j++)
            value += matrix_get(check->witness, i, 0) * matrix_get(check->witness, j, 0) *
                     tanh(matrix_get(check->points, i, 0) * matrix_get(check->points, j, 0) - 1);
    assert_true(value < 0);
    assert_close(check->value, value, 1e-12);
    mercer_check_destroy(check);
}

static mercer_model *fit_on_circle(Fixture *f, int64_t n, mercer_feature_method method,
                                   double dim) {
    Matrix x = random_matrix(f, MERCER_FLOAT64, n, 2);
    for (int64_t i = 0; i < n; i++) {
        matrix_set(x, i, 0, cos(2 * M_PI * (double)i / (double)n));
        matrix_set(x, i, 1, sin(2 * M_PI * (double)i / (double)n));
    }
    mercer_features_options options;
    mercer_features_options_init(&options, sizeof options);
    options.method = method;
    options.dim = dim;
    mercer_kernel *kernel;
    mercer_model *model;
    assert_ok(f, mercer_kernel_parse(f->context, "poly", &kernel));
    assert_ok(f, mercer_features_fit(f->context, kernel, &x, NULL, &options, &model));
    mercer_kernel_destroy(kernel);
    return model;
}

/* (1 + cos t)^2 = 3/2 + 2 cos t + cos(2t) / 2, so the centred eigenvalues are n, n, n/4 and n/4. */
static void a_circle_has_its_eigenvalues_in_pairs(void **state) {
    Fixture *f = *state;
    for (int64_t n = 20; n <= 2000; n *= 10) {
        mercer_model *model = fit_on_circle(f, n, MERCER_FEATURES_PCA, 5);
        const double shares[] = {1, 1, 0.25, 0.25, 0};
        Matrix values;
        assert_ok(f, mercer_model_array(f->context, model, "eigenvalues", &values));
        for (int64_t j = 0; j < 5; j++)
            assert_close(matrix_get(values, 0, j) / (double)n, shares[j], 1e-12);
        mercer_model_destroy(model);
    }
    mercer_model *model = fit_on_circle(f, 100, MERCER_FEATURES_EIGEN, NAN);
    assert_int_equal(mercer_model_target_count(model), 5);
    mercer_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_chain_is_refuted_and_repaired),
                                       TEST(a_search_refutes_the_sigmoid),
                                       TEST(a_circle_has_its_eigenvalues_in_pairs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
