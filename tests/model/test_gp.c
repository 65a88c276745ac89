/* Fitting a Gaussian process, and its means, variances and evidence. */
#include "model/kriging.h"

#define COLUMN(...)                                                                                \
    mercer_matrix_float64((double[]){__VA_ARGS__},                                                 \
                          sizeof((double[]){__VA_ARGS__}) / sizeof(double), 1)

static const mercer_gp_mean MEANS[] = {MERCER_MEAN_ZERO, MERCER_MEAN_CONSTANT, MERCER_MEAN_LINEAR};

static double first(Matrix a) {
    return matrix_get(a, 0, 0);
}

static void two_points_by_hand(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(0, 1), .y = COLUMN(1, 0)};
    mercer_model *model = fit_gp(f, "rbf(sigma=1)", data, fixed(0.1, MERCER_MEAN_ZERO));
    mercer_error_bars bars = {COLUMN(0), COLUMN(0), COLUMN(0), COLUMN(0), COLUMN(0)};
    Matrix x = COLUMN(0.5);
    assert_ok(f, mercer_model_predict_error_bars(f->context, model, &x, 0.95, &bars));
    assert_close(first(bars.mean), 0.517129240, 1e-9);
    assert_close(first(bars.std_f), 0.295415124, 1e-9);
    assert_close(first(bars.std_y), sqrt(0.295415124 * 0.295415124 + 0.1), 1e-9);
    assert_close(first(bars.upper), 0.517129240 + 1.959963985 * first(bars.std_y), 1e-8);
    assert_close(mercer_model_number(model, "log_evidence"), -2.405074157, 1e-9);
}

static void matches_the_reference(void **state) {
    static const char *const KERNELS[] = {"matern52(l=[1, 2])", "2 * rbf(l=1) + 0.1 * linear",
                                          "poly(degree=2) + 0.5 * linear[1]"};
    Fixture *f = *state;
    for (int trial = 0; trial < 18; trial++) {
        int64_t n = trial < 9 ? 12 : 170;
        Matrix x = with_repeats(blank(f, n, 2)), at = blank(f, 7, 2);
        mercer_dataset data = {.x = x, .y = blank(f, n, 1), .weights = uniform(f, n, 0.5, 2)};
        mercer_gp_options options = fixed(0.05, MEANS[trial % 3]);
        options.row_noise = uniform(f, n, 0, 0.3);
        double *noise = uniform(f, n, 0, 0);
        for (int64_t i = 0; i < n; i++)
            noise[i] = (0.05 + options.row_noise[i]) / data.weights[i];
        const char *kernel = KERNELS[trial / 3 % 3];
        mercer_model *model = fit_gp(f, kernel, data, options);
        Kriging right = krige(f, kernel, NULL, x, data.y, noise, options.mean, at);
        assert_true(mercer_model_number(model, "distinct_rows") < (double)n);
        assert_near(predict(f, model, at), right.mean, 1e-10);
        assert_close(evidence_of(f, model), right.log_evidence, 1e-9);
        Matrix covariance = covariance_of(f, model, (mercer_gp_query){.x = at});
        assert_near(covariance, right.covariance, 1e-10);
        assert_near(covariance, matrix_transposed(covariance), 0);
        assert_near(variance_of(f, model, at), matrix_diagonal(covariance), 1e-13);
        Matrix alpha = blank(f, n, 1);
        assert_ok(f, mercer_gp_dual_coefficients(f->context, model, &alpha));
        assert_near(alpha, right.alpha, 1e-8);
    }
}

static void a_prior_on_two_weights_by_hand(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64((double[]){1, 1, 2, 4, 3, 9}, 3, 2);
    Matrix at = mercer_matrix_float64((double[]){4, 16}, 1, 2);
    mercer_dataset data = {.x = x, .y = COLUMN(1, 2, 2)};
    /* The second term adds nothing, but has no finite rank. */
    for (int space = 0; space < 2; space++) {
        mercer_model *model = fit_gp(
            f, space ? "linear(cov=[[2, 1], [1, 2]])" : "linear(cov=[[2, 1], [1, 2]]) + 0 * rbf",
            data, fixed(1, MERCER_MEAN_ZERO));
        assert_string_equal(mercer_model_text(model, "solver"),
                            space ? "weight space" : "float64 Cholesky");
        assert_close(first(predict(f, model, at)), 3.131428571, 1e-9);
        assert_close(first(variance_of(f, model, at)), 4.388571429, 1e-9);
    }
}

static void finite_rank_keeps_its_digits(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = blank(f, 10, 1), .y = blank(f, 10, 1)};
    for (int i = 0; i < 10; i++) {
        matrix_set(data.x, i, 0, 1000 + i);
        matrix_set(data.y, i, 0, 2001 + 2 * i);
    }
    Matrix at = COLUMN(1004.5), slope = COLUMN(0);
    for (int k = 0; k < 6; k++) {
        size_t size;
        mercer_model *fitted =
            fit_gp(f, "1 + linear", data, fixed(k < 3 ? 1e-10 : 0, MEANS[k % 3]));
        mercer_model *model = reloaded(f, fitted, &size);
        assert_same_process(f, model, fitted, at, 0);
        assert_close(first(predict(f, model, at)), 2010, 1e-10);
        assert_close(sqrt(first(variance_of(f, model, at))), k < 3 ? 3.16228e-6 : 0,
                     k < 3 ? 1e-11 : 1e-8);
        assert_true((mercer_model_number(model, "jitter") > 0) == (k >= 3));
        assert_ok(f, mercer_model_gradient(f->context, model, &at, &slope));
        assert_close(first(slope), 2, 1e-8);
    }
}

/* One exact point leaves a line free to turn about it. */
static void exact_rows_leave_the_rest_to_the_prior(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(1), .y = COLUMN(4)};
    mercer_model *model = fit_gp(f, "1 + linear", data, fixed(0, MERCER_MEAN_ZERO));
    assert_close(first(predict(f, model, COLUMN(3))), 8, 1e-6);
    assert_close(first(variance_of(f, model, COLUMN(3))), 2, 1e-6);

    data = (mercer_dataset){.x = blank(f, 9, 2), .y = blank(f, 9, 1)};
    mercer_gp_options options = fixed(0, MERCER_MEAN_CONSTANT);
    options.row_noise = (double[]){1, 1, 0, 1, 2, 0, 1, 1, 1};
    Matrix at = blank(f, 3, 2);
    Kriging right = krige(f, "poly", NULL, data.x, data.y, options.row_noise, options.mean, at);
    model = fit_gp(f, "poly", data, options);
    assert_near(predict(f, model, at), right.mean, 1e-7);
    assert_near(variance_of(f, model, at), matrix_diagonal(right.covariance), 1e-6);
    assert_close(evidence_of(f, model), right.log_evidence, 1e-6);
}

static void the_mean_is_kernel_ridge(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 60);
    mercer_kernel_ridge_options ridge;
    mercer_kernel_ridge_options_init(&ridge, sizeof ridge);
    mercer_gp_options options = fixed(ridge.lambda = 0.03, MERCER_MEAN_CONSTANT);
    options.scale = ridge.scale = MERCER_SCALE_STANDARD;
    mercer_model *other = NULL;
    assert_ok(f,
              mercer_kernel_ridge_fit(f->context, kernel_of(f, "rbf(l=2)"), &data, &ridge, &other));
    Matrix at = blank(f, 9, 3);
    assert_near(predict(f, fit_gp(f, "rbf(l=2)", data, options), at),
                predict(f, keep(f, other), at), 1e-10);
}

static void weight_zero_removes_a_row(void **state) {
    Fixture *f = *state;
    Matrix x = with_repeats(blank(f, 30, 2)), y = blank(f, 30, 2), at = blank(f, 5, 2);
    double *weights = uniform(f, 30, 1, 1);
    weights[0] = weights[1] = 0;
    mercer_gp_options options = fixed(0.1, MERCER_MEAN_LINEAR);
    mercer_dataset all = {.x = x, .y = y, .weights = weights};
    mercer_dataset rest = {.x = matrix_rows(x, 2, 28), .y = matrix_rows(y, 2, 28)};
    assert_same_process(f, fit_gp(f, "rbf", all, options), fit_gp(f, "rbf", rest, options), at,
                        1e-11);
}

static void repeats_need_no_noise(void **state) {
    Fixture *f = *state;
    mercer_gp_options options = fixed(0, MERCER_MEAN_CONSTANT);
    mercer_dataset once = {.x = COLUMN(0, 1, 2), .y = COLUMN(0.1, 3, 2)};
    mercer_dataset often = {.x = COLUMN(0, 1, 0, 2, 0), .y = COLUMN(0.1, 3, 0.1, 2, 0.1)};
    mercer_model *model = fit_gp(f, "rbf(l=1)", often, options);
    assert_same_process(f, model, fit_gp(f, "rbf(l=1)", once, options), COLUMN(0, 0.5, 7), 1e-14);
    assert_close(mercer_model_number(model, "jitter"), 0, 0);

    often.y = COLUMN(1, 3, 2, 2, 6);
    model = fit_gp(f, "rbf(l=1)", often, options);
    assert_close(first(predict(f, model, COLUMN(0))), 3, 1e-14);
    assert_true(evidence_of(f, model) < -DBL_MAX);
    assert_non_null(strstr(mercer_model_report(model), "different targets but no noise"));
}

static void rows_repeat_in_the_columns_that_are_read(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64((double[]){0, 5, 0, 6, 1, 7}, 3, 2);
    mercer_dataset data = {.x = x, .y = COLUMN(1, 2, 4)};
    mercer_model *model = fit_gp(f, "rbf[0](l=1)", data, fixed(0, MERCER_MEAN_ZERO));
    assert_near(predict(f, model, x), COLUMN(1.5, 1.5, 4), 1e-14);
    model = fit_gp(f, "2", data, fixed(1, MERCER_MEAN_ZERO));
    assert_near(predict(f, model, x), COLUMN(2, 2, 2), 1e-14);
}

static void jitter_is_least_and_reported(void **state) {
    Fixture *f = *state;
    Matrix x = blank(f, 80, 1), y = blank(f, 80, 1);
    for (int64_t i = 0; i < x.rows; i++) {
        matrix_set(x, i, 0, (double)i / 80);
        matrix_set(y, i, 0, sin((double)i / 40));
    }
    mercer_model *model =
        fit_gp(f, "rbf(l=1)", (mercer_dataset){.x = x, .y = y}, fixed(0, MERCER_MEAN_ZERO));
    double jitter = mercer_model_number(model, "jitter");
    assert_true(jitter > 0 && jitter < 1e-12);
    assert_non_null(strstr(mercer_model_report(model), "least jitter"));
    assert_near(predict(f, model, x), y, 1e-6);
    Matrix variance = variance_of(f, model, x);
    for (int64_t i = 0; i < x.rows; i++)
        assert_true(matrix_get(variance, i, 0) >= 0 && matrix_get(variance, i, 0) < 1e-12);
}

static void targets_have_their_own_scales(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 25);
    mercer_gp_options options = fixed(0.1, MERCER_MEAN_ZERO);
    options.target_means = (double[]){0, 7};
    options.target_scales = (double[]){1, 3};
    for (int64_t i = 0; i < 25; i++)
        matrix_set(data.y, i, 1, 7 + 3 * matrix_get(data.y, i, 0));
    mercer_model *both = fit_gp(f, "rbf", data, options);
    data.y.columns = 1;
    mercer_model *one = fit_gp(f, "rbf", data, fixed(0.1, MERCER_MEAN_ZERO));
    Matrix at = blank(f, 2, 3), covariance = covariance_of(f, one, (mercer_gp_query){.x = at});
    assert_close(matrix_get(predict(f, both, at), 0, 1), 7 + 3 * first(predict(f, one, at)), 1e-12);
    assert_close(matrix_get(variance_of(f, both, at), 0, 1), 9 * first(covariance), 1e-12);
    assert_close(matrix_get(covariance_of(f, both, (mercer_gp_query){.x = at}), 0, 3),
                 9 * matrix_get(covariance, 0, 1), 1e-12);
    assert_close(evidence_of(f, both), 2 * evidence_of(f, one) - 25 * log(3), 1e-10);
}

static void precomputed_agrees(void **state) {
    Fixture *f = *state;
    Matrix x = with_repeats(blank(f, 40, 2)), at = blank(f, 6, 2);
    double *weights = uniform(f, 40, 1, 2);
    weights[3] = 0;
    mercer_dataset data = {.x = x, .y = blank(f, 40, 1), .weights = weights};
    mercer_gp_options options = fixed(0.1, MERCER_MEAN_CONSTANT);
    mercer_model *direct = fit_gp(f, "2 * rbf(l=1) + 1", data, options);
    data.x = gram_of(f, "rbf(l=1)", x, x);
    size_t size;
    mercer_model *model = reloaded(f, fit_gp(f, "2 * precomputed + 1", data, options), &size);
    mercer_gp_query query = {.x = gram_of(f, "rbf(l=1)", at, x)};
    Matrix out = blank(f, 6, 1);
    assert_near(predict(f, model, query.x), predict(f, direct, at), 1e-11);
    assert_fails(f, mercer_gp_variance(f->context, model, &query, &out), MERCER_INVALID_ARGUMENT,
                 "similarity to itself");
    query.own = gram_of(f, "rbf(l=1)", at, at);
    assert_near(covariance_of(f, model, query),
                covariance_of(f, direct, (mercer_gp_query){.x = at}), 1e-11);
    query.own = matrix_diagonal(query.own);
    assert_ok(f, mercer_gp_variance(f->context, model, &query, &out));
    assert_near(out, variance_of(f, direct, at), 1e-11);
}

static void blocks_agree_with_single_rows(void **state) {
    Fixture *f = *state;
    mercer_model *model = fit_gp(f, "matern32", named_data(f, 20), fixed(0.01, MERCER_MEAN_LINEAR));
    Matrix at = blank(f, 60000, 3), all = variance_of(f, model, at);
    for (int64_t i = 0; i < at.rows; i += 9999)
        assert_near(variance_of(f, model, matrix_rows(at, i, 1)), matrix_rows(all, i, 1), 1e-13);
}

static void a_file_holds_the_packed_factor(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 230);
    mercer_model *model = fit_gp(f, "matern52", data, fixed(0.01, MERCER_MEAN_LINEAR));
    size_t size, again;
    mercer_model *copy = reloaded(f, reloaded(f, model, &size), &again);
    assert_int_equal(size, again);
    assert_same_process(f, copy, model, blank(f, 11, 3), 0);
    Matrix packed, factor = blank(f, 230, 230);
    double jitter;
    assert_ok(f, mercer_model_array(f->context, copy, "factor", &packed));
    assert_ok(f, mercer_gp_cholesky(f->context, model, NULL, &factor, &jitter));
    for (int64_t i = 0, k = 0; i < factor.rows; i++)
        for (int64_t j = 0; j < factor.rows; j++)
            assert_close(matrix_get(factor, i, j), j <= i ? matrix_get(packed, 0, k++) : 0, 0);
}

static void assert_refused(Fixture *f, const char *expression, mercer_dataset data,
                           mercer_gp_options options, const char *words) {
    mercer_model *model = NULL;
    assert_fails(f, mercer_gp_fit(f->context, kernel_of(f, expression), &data, &options, &model),
                 MERCER_INVALID_ARGUMENT, words);
    assert_null(model);
}

static void bad_input_is_refused(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(1, 2), .y = COLUMN(1, 0)};
    mercer_gp_options options = fixed(10, MERCER_MEAN_ZERO);
    assert_refused(f, "sigmoid(gamma=1, coef0=-1)", data, options, "indefinite");
    assert_refused(f, "rbf", data, fixed(NAN, MERCER_MEAN_ZERO), "noise must be given");
    assert_refused(f, "rbf", data, fixed(-1, MERCER_MEAN_ZERO), "noise is '-1'");
    options.target_scales = (double[]){0};
    assert_refused(f, "rbf", data, options, "scale above 0");
    options.target_scales = NULL;
    options.row_noise = (double[]){1, -1};
    assert_refused(f, "rbf", data, options, "noise of row 1");
    data.x = mercer_matrix_float64((double[]){2, 1, 0, 2}, 2, 2);
    assert_refused(f, "precomputed", data, fixed(1, MERCER_MEAN_ZERO), "symmetric");
    assert_refused(f, "precomputed", data, fixed(1, MERCER_MEAN_LINEAR), "no columns");
    double value;
    assert_fails(f, mercer_gp_log_evidence(f->context, fit(f, "rbf", data), &value),
                 MERCER_INVALID_ARGUMENT, "needs a Gaussian process");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(two_points_by_hand),
                                       TEST(matches_the_reference),
                                       TEST(a_prior_on_two_weights_by_hand),
                                       TEST(finite_rank_keeps_its_digits),
                                       TEST(exact_rows_leave_the_rest_to_the_prior),
                                       TEST(the_mean_is_kernel_ridge),
                                       TEST(weight_zero_removes_a_row),
                                       TEST(repeats_need_no_noise),
                                       TEST(rows_repeat_in_the_columns_that_are_read),
                                       TEST(jitter_is_least_and_reported),
                                       TEST(targets_have_their_own_scales),
                                       TEST(precomputed_agrees),
                                       TEST(blocks_agree_with_single_rows),
                                       TEST(a_file_holds_the_packed_factor),
                                       TEST(bad_input_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
