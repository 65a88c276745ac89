#include "gram/features/map.h"
#include "maps.h"

static const double UV[] = {1, 2, 3, 4};
static const double S[] = {2, 1, 1, 2};

static void assert_names(const char *const *names, int64_t count, const char *expected) {
    char joined[256] = "";
    for (int64_t j = 0, used = 0; j < count; j++)
        used += snprintf(joined + used, sizeof joined - (size_t)used, "%s ", names[j]);
    assert_string_equal(joined, expected);
}

static void the_square_has_three_features(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64(UV, 2, 2);
    Matrix psi = predict(f, fit_map(f, "poly(degree=2, coef0=0)", x, NULL), x);
    assert_int_equal(psi.columns, 3);
    assert_close(matrix_get(psi, 1, 0), 9, 0);
    assert_close(matrix_get(psi, 1, 1), 12 * M_SQRT2, 1e-14);
    assert_close(matrix_get(psi, 1, 2), 16, 0);
    assert_close(row_dot(psi, 0, 1), 121, 1e-13);
    assert_close(row_dot(predict(f, fit_map(f, "poly", x, NULL), x), 0, 1), 144, 1e-13);
}

static void features_give_their_kernel(void **state) {
    static const char *const KERNELS[] = {
        "linear",
        "const(value=3)",
        "cosine",
        "poly(degree=1)",
        "poly(degree=7, gamma=0.3, coef0=2)",
        "poly(degree=5, coef0=0)",
        "poly[2](degree=4)",
        "linear(cov=[[1, 1, 0], [1, 1, 0], [0, 0, 5]])",
        "2.5 * linear[0] + 0.5",
        "poly[0,1] * cosine * (1 + 3 * linear[2] * (linear + poly[1](degree=3)))"};
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 9, 3);
    matrix_fill(matrix_rows(x, 4, 1), 0);
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++) {
        mercer_model *model = fit_map(f, KERNELS[i], x, NULL);
        assert_close(gram_error(f, model, x), 0, 1e-14);
        int64_t dimension = 0;
        assert_ok(f, mercer_features_count(f->context, parse(f, KERNELS[i]), 3, NULL, &dimension));
        assert_int_equal(dimension, mercer_model_target_count(model));
        assert_survives_saving(f, model, x);
    }
}

/* The binomial coefficients and the powers are each far outside the range of a double. */
static void only_the_features_need_be_finite(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64((double[]){100, 100.01}, 2, 1);
    mercer_model *model = fit_map(f, "poly(degree=5000, gamma=5e-5, coef0=0.5)", x, NULL);
    assert_close(gram_error(f, model, x), 0, 1e-11);
    Matrix out = predict(f, model, x);
    matrix_set(x, 1, 0, 1000);
    assert_fails(f, mercer_model_predict(f->context, model, &x, &out), MERCER_NUMERICAL_ERROR,
                 "row 1 (counting from 0) overflow");
}

static void dimensions_are_exact_or_overflow(void **state) {
    static const struct {
        const char *kernel;
        int64_t columns, dimension;
    } CASES[] = {{"poly(degree=3, coef0=0)", 3, 10},
                 {"poly(degree=3)", 3, 20},
                 {"poly(degree=5, coef0=0)", 784, 2499930696592},
                 {"poly(degree=33)", 33, 7219428434016265740},
                 {"linear(cov=[[1, 1], [1, 1]])", 2, 1}};
    Fixture *f = *state;
    int64_t dimension = 0;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        assert_ok(f, mercer_features_count(f->context, parse(f, CASES[i].kernel), CASES[i].columns,
                                           NULL, &dimension));
        assert_int_equal(dimension, CASES[i].dimension);
    }
    assert_fails(
        f, mercer_features_count(f->context, parse(f, "poly(degree=34)"), 33, NULL, &dimension),
        MERCER_NUMERICAL_ERROR, "overflows");
    Matrix x = random_matrix(f, MERCER_FLOAT64, 2, 784);
    assert_refused(f, "poly(degree=5, coef0=0)", x, NULL, MERCER_OUT_OF_MEMORY, "2499930696592");
    assert_refused(f, "poly(degree=5) * poly(degree=5)", x, NULL, MERCER_OUT_OF_MEMORY, "9.2e18");
    assert_refused(f, "linear + rbf", x, NULL, MERCER_INVALID_ARGUMENT, "no finite exact");
}

static void a_prior_weights_the_features(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64(UV, 2, 2);
    Matrix prior = mercer_matrix_float64(S, 2, 2);
    mercer_features_options options = by_method(MERCER_FEATURES_EXACT, NAN);
    options.prior = &prior;
    mercer_model *model = fit_map(f, "linear", x, &options);
    assert_close(row_dot(predict(f, model, x), 0, 1), 32, 1e-13);
    assert_survives_saving(f, model, x);
    model = fit_map(f, "linear(cov=[[2, 1], [1, 2]])", x, NULL);
    assert_close(row_dot(predict(f, model, x), 0, 1), 32, 1e-13);

    assert_refused(f, "poly", x, &options, MERCER_INVALID_ARGUMENT, "prior");
    prior = mercer_matrix_float64((double[]){1, 1, 1, 1}, 2, 2);
    Matrix psi = predict(f, fit_map(f, "linear", x, &options), x);
    assert_int_equal(psi.columns, 1);
    assert_close(row_dot(psi, 0, 1), 21, 1e-13);
    prior = mercer_matrix_float64((double[]){1, 2, 2, 1}, 2, 2);
    assert_refused(f, "linear", x, &options, MERCER_INVALID_ARGUMENT, "positive semi-definite");
}

static void features_are_named(void **state) {
    static const char *const CASES[][2] = {
        {"poly", "const x0 x1 x2 x0^2 x0*x1 x0*x2 x1^2 x1*x2 x2^2 "},
        {"poly[2,0](degree=3, coef0=0)", "x2^3 x2^2*x0 x2*x0^2 x0^3 "},
        {"2 * poly[0](degree=1) * linear[1,2] + linear[1]", "x1 x2 x0*x1 x0*x2 x1#2 "},
        {"cosine[0,1]", "unit(x0) unit(x1) "}};
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 2, 3);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        mercer_model *model = fit_map(f, CASES[i][0], x, NULL);
        assert_names(mercer_model_target_names(model), mercer_model_target_count(model),
                     CASES[i][1]);
    }
}

static void a_basis_is_plain_monomials(void **state) {
    Fixture *f = *state;
    FeatureMap map;
    const char **names = NULL;
    double values[9];
    assert_ok(f, feature_map_monomials(f->context, &f->arena, 2, 1, 3, &map));
    assert_ok(f, feature_map_apply(f->context, &map, mercer_matrix_float64(UV + 1, 1, 2),
                                   mercer_matrix_float64(values, 1, 9)));
    assert_true(same_bits(mercer_matrix_float64(values, 1, 9),
                          mercer_matrix_float64((double[]){2, 3, 4, 6, 9, 8, 12, 18, 27}, 1, 9)));
    assert_ok(
        f, feature_map_names(f->context, &f->arena, &map, (const char *[]){"a", "b"}, 2, &names));
    assert_names(names, map.dimension, "a b a^2 a*b b^2 a^3 a^2*b a*b^2 b^3 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_square_has_three_features),    TEST(features_give_their_kernel),
        TEST(only_the_features_need_be_finite), TEST(dimensions_are_exact_or_overflow),
        TEST(a_prior_weights_the_features),     TEST(features_are_named),
        TEST(a_basis_is_plain_monomials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
