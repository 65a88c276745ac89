/* What is done with a fitted Gaussian process: components, gradients, draws, and more rows. */
#include "model/kriging.h"

static void check_components(Fixture *f, const char *whole, const char *const parts[2]) {
    Matrix x = blank(f, 30, 2), y = blank(f, 30, 1), at = blank(f, 5, 2);
    mercer_model *model =
        fit_gp(f, whole, (mercer_dataset){.x = x, .y = y}, fixed(0.1, MERCER_MEAN_LINEAR));
    const char *const *names = mercer_gp_component_names(model);
    assert_string_equal(names[0], "mean");
    assert_string_equal(names[1], "term_1");
    assert_string_equal(names[2], "mean_");
    assert_null(names[3]);
    Matrix rest = predict(f, model, at), mean = blank(f, 5, 1), std = blank(f, 5, 1);
    for (int k = 0; k < 3; k++) {
        assert_ok(f, mercer_gp_component(f->context, model, k, &at, &mean, &std));
        for (int64_t i = 0; i < at.rows; i++)
            matrix_set(rest, i, 0, matrix_get(rest, i, 0) - matrix_get(mean, i, 0));
        if (k == 2)
            continue;
        Kriging right =
            krige(f, whole, parts[k], x, y, uniform(f, 30, 0.1, 0.1), MERCER_MEAN_LINEAR, at);
        assert_near(mean, right.mean, 1e-11);
        for (int64_t i = 0; i < at.rows; i++)
            assert_close(matrix_get(std, i, 0), sqrt(matrix_get(right.covariance, i, i)), 1e-10);
    }
    for (int64_t i = 0; i < at.rows; i++)
        assert_close(matrix_get(rest, i, 0), 0, 1e-12);
    assert_fails(f, mercer_gp_component(f->context, model, 3, &at, &mean, NULL),
                 MERCER_INVALID_ARGUMENT, "0 to 2");
}

static void components_sum_to_the_mean(void **state) {
    check_components(*state, "mean: rbf[0](l=2) + 3 * matern32(l=1)",
                     (const char *[]){"rbf[0](l=2)", "3 * matern32(l=1)"});
    check_components(*state, "mean: poly[0](degree=3) + 3 * poly",
                     (const char *[]){"poly[0](degree=3)", "3 * poly"});
}

typedef Matrix Function(Fixture *f, const mercer_model *model, Matrix x);

static void check_differences(Fixture *f, const mercer_model *model, Function *function, Matrix x,
                              Matrix gradient) {
    const double step = 1e-5;
    for (int64_t k = 0; k < x.columns; k++) {
        Matrix sides[2];
        for (int side = 0; side < 2; side++) {
            Matrix moved = blank(f, x.rows, x.columns);
            matrix_copy(x, moved);
            for (int64_t i = 0; i < x.rows; i++)
                matrix_set(moved, i, k, matrix_get(x, i, k) + (side ? step : -step));
            sides[side] = function(f, model, moved);
        }
        for (int64_t i = 0, t = sides[0].columns; i < x.rows; i++) {
            for (int64_t j = 0; j < t; j++) {
                double slope =
                    (matrix_get(sides[1], i, j) - matrix_get(sides[0], i, j)) / (2 * step);
                assert_close(matrix_get(gradient, i, k * t + j), slope, 1e-6 * (1 + fabs(slope)));
            }
        }
    }
}

static void gradients_match_differences(void **state) {
    static const char *const KERNELS[] = {
        "matern52(l=[1, 2, 3])", "rq * linear + periodic[1](period=3)", "rbf + poly",
        "poly(degree=3, gamma=0.3) + 2 * cosine * linear[0, 1](cov=[[2, 1], [1, 2]]) + 1"};
    Fixture *f = *state;
    Matrix at = blank(f, 70, 3), gradient = blank(f, 70, 6);
    for (int trial = 0; trial < 12; trial++) {
        mercer_gp_options options = fixed(0.1, (mercer_gp_mean)(trial % 3));
        options.scale = trial % 2 ? MERCER_SCALE_STANDARD : MERCER_SCALE_NONE;
        options.target_scales = (double[]){1, 2};
        mercer_model *model = fit_gp(f, KERNELS[trial / 3], named_data(f, 40), options);
        assert_ok(f, mercer_model_gradient(f->context, model, &at, &gradient));
        check_differences(f, model, predict, at, gradient);
        assert_ok(f, mercer_gp_variance_gradient(f->context, model, &at, &gradient));
        check_differences(f, model, variance_of, at, gradient);
    }
    mercer_model *ridge = fit(f, "rbf", named_data(f, 40));
    assert_ok(f, mercer_model_gradient(f->context, ridge, &at, &gradient));
    check_differences(f, ridge, predict, at, gradient);
}

/* Each moment is within five of its standard errors. */
static void check_moments(Matrix draws, Matrix mean, Matrix covariance) {
    double count = (double)draws.columns;
    for (int64_t i = 0; i < draws.rows; i += 1 + draws.rows / 12) {
        for (int64_t k = 0; k <= i; k += 1 + draws.rows / 12) {
            double sum = 0, products = 0;
            for (int64_t s = 0; s < draws.columns; s++) {
                double gap = matrix_get(draws, i, s) - matrix_get(mean, i, 0);
                sum += gap;
                products += gap * (matrix_get(draws, k, s) - matrix_get(mean, k, 0));
            }
            double a = matrix_get(covariance, i, i), b = matrix_get(covariance, k, k);
            assert_close(sum / count, 0, 5 * sqrt(a / count) + 1e-12);
            assert_close(products / count, matrix_get(covariance, i, k),
                         5 * sqrt(2 * a * b / count) + 1e-12);
        }
    }
}

static void draws_have_the_right_moments(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = blank(f, 15, 2), .y = blank(f, 15, 1)};
    mercer_model *model = fit_gp(f, "matern32(l=1)", data, fixed(0.2, MERCER_MEAN_ZERO));
    Matrix at = with_repeats(blank(f, 200, 2)), draws = blank(f, 200, 2000),
           zero = blank(f, 200, 1);
    matrix_fill(zero, 0);
    for (int kind = 0; kind < 3; kind++) {
        mercer_gp_query query = {.x = at, .prior = kind == 1, .noisy = kind == 2};
        assert_ok(f, mercer_gp_sample(f->context, model, &query, &draws));
        check_moments(draws, query.prior ? zero : predict(f, model, at),
                      covariance_of(f, model, query));
        if (!query.noisy)
            assert_near(matrix_rows(draws, 9, 1), matrix_rows(draws, 2, 1), 1e-7);
    }
    assert_ok(f, mercer_gp_sample_kernel(f->context, kernel_of(f, "rbf(l=3)"), &at, &draws));
    check_moments(draws, zero, gram_of(f, "rbf(l=3)", at, at));
}

static void draws_follow_the_seed_and_exact_data(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 15);
    mercer_model *model = fit_gp(f, "matern32", data, fixed(0, MERCER_MEAN_CONSTANT));
    Matrix draws[] = {blank(f, 15, 4), blank(f, 15, 4), blank(f, 15, 4)};
    mercer_gp_query query = {.x = data.x};
    assert_ok(f, mercer_gp_sample(f->context, model, &query, draws));
    assert_near(matrix_columns(draws[0], 2, 2), data.y, 1e-7);
    query.x = blank(f, 15, 3);
    for (int k = 0; k < 3; k++) {
        mercer_context_set_seed(f->context, k == 2);
        assert_ok(f, mercer_gp_sample(f->context, model, &query, &draws[k]));
    }
    assert_true(same_bits(draws[0], draws[1]) && !same_bits(draws[0], draws[2]));
}

static mercer_dataset some_rows(mercer_dataset data, int64_t first, int64_t count) {
    return (mercer_dataset){.x = matrix_rows(data.x, first, count),
                            .y = matrix_rows(data.y, first, count),
                            .weights = data.weights ? data.weights + first : NULL};
}

static mercer_model *extended(Fixture *f, const mercer_model *model, mercer_dataset data,
                              const double *row_noise) {
    mercer_model *larger = NULL;
    assert_ok(f, mercer_gp_add_rows(f->context, model, &data, row_noise, &larger));
    return keep(f, larger);
}

/* The steps cross changes in the panels' number and width, and some are refits. */
static void adding_rows_equals_a_refit(void **state) {
    static const int64_t SIZES[] = {5,   6,   130,  131,  132,  133, 136,
                                    140, 144, 1130, 1150, 1152, 1155};
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 1155);
    double *weights = uniform(f, 1155, 0.5, 2);
    weights[134] = 0;
    data.weights = weights;
    with_repeats(data.x);
    Matrix at = blank(f, 4, 3);
    for (int trial = 0; trial < 3; trial++) {
        const char *kernel = trial == 2 ? "poly" : "matern32(l=0.5)";
        mercer_gp_options options = fixed(0.01, (mercer_gp_mean)(2 - trial));
        options.row_noise = uniform(f, 1155, 0, 0.1);
        mercer_model *model = fit_gp(f, kernel, some_rows(data, 0, SIZES[0]), options);
        for (size_t k = 1; k < sizeof SIZES / sizeof *SIZES; k++) {
            int64_t known = SIZES[k - 1];
            Matrix before = variance_of(f, model, at);
            mercer_model *larger = extended(f, model, some_rows(data, known, SIZES[k] - known),
                                            options.row_noise + known);
            assert_true(same_bits(before, variance_of(f, model, at)));
            assert_same_process(f, larger, fit_gp(f, kernel, some_rows(data, 0, SIZES[k]), options),
                                at, 1e-9);
            size_t size;
            model = k == 3 ? reloaded(f, larger, &size) : larger;
        }
    }
}

static void adding_a_known_point_needs_no_noise(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 20);
    mercer_model *model = fit_gp(f, "matern32", data, fixed(0, MERCER_MEAN_CONSTANT));
    assert_same_process(f, extended(f, model, some_rows(data, 4, 1), NULL), model, blank(f, 3, 3),
                        0);
    matrix_set(data.x, 4, 0, matrix_get(data.x, 4, 0) + 1e-13);
    assert_true(mercer_model_number(extended(f, model, some_rows(data, 4, 1), NULL), "jitter") > 0);
}

static void adding_precomputed_rows(void **state) {
    Fixture *f = *state;
    Matrix x = blank(f, 12, 2), k = gram_of(f, "rbf(l=1)", x, x);
    mercer_dataset all = {.x = k, .y = blank(f, 12, 1)}, start = some_rows(all, 0, 9);
    start.x.columns = 9;
    mercer_gp_options options = fixed(0.1, MERCER_MEAN_CONSTANT);
    mercer_model *model =
        extended(f, fit_gp(f, "precomputed", start, options), some_rows(all, 9, 3), NULL);
    mercer_model *refit = fit_gp(f, "precomputed", all, options);
    assert_near(predict(f, model, k), predict(f, refit, k), 1e-12);
    assert_close(evidence_of(f, model), evidence_of(f, refit), 1e-11);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(components_sum_to_the_mean),   TEST(gradients_match_differences),
        TEST(draws_have_the_right_moments), TEST(draws_follow_the_seed_and_exact_data),
        TEST(adding_rows_equals_a_refit),   TEST(adding_a_known_point_needs_no_noise),
        TEST(adding_precomputed_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
