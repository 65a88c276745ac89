#include "fitted.h"

typedef mercer_kernel_ridge_options Options;

#define COLUMN(...)                                                                                \
    mercer_matrix_float64((double[]){__VA_ARGS__},                                                 \
                          sizeof((double[]){__VA_ARGS__}) / sizeof(double), 1)

static Options options_for(double lambda, bool intercept) {
    Options options;
    mercer_kernel_ridge_options_init(&options, sizeof options);
    options.lambda = lambda;
    options.intercept = intercept;
    return options;
}

/* The fixture owns the model. */
static mercer_status try_fit(Fixture *f, const char *expression, mercer_dataset data,
                             Options options, mercer_model **model) {
    mercer_kernel *kernel;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    mercer_status status = mercer_kernel_ridge_fit(f->context, kernel, &data, &options, model);
    mercer_kernel_destroy(kernel);
    assert_true((status == MERCER_OK) == (*model != NULL));
    return *model ? arena_adopt(f->context, &f->arena, *model, release_model) : status;
}

static mercer_model *ridge(Fixture *f, const char *expression, mercer_dataset data,
                           Options options) {
    mercer_model *model;
    assert_ok(f, try_fit(f, expression, data, options, &model));
    return model;
}

static Matrix coefficients(Fixture *f, const mercer_model *model) {
    Matrix alpha;
    assert_ok(f, mercer_model_array(f->context, model, "coefficients", &alpha));
    return alpha;
}

static mercer_dataset random_data(Fixture *f, int64_t rows, int64_t columns, int64_t targets) {
    return (mercer_dataset){.x = random_matrix(f, MERCER_FLOAT64, rows, columns),
                            .y = random_matrix(f, MERCER_FLOAT64, rows, targets)};
}

/* On the basis (x, x^2), whose kernel is xz + (xz)^2. */
static void the_dual_of_a_quadratic_ridge_has_its_worked_values(void **state) {
    Fixture *f = *state;
    mercer_model *model =
        ridge(f, "linear + poly(degree=2, coef0=0)",
              (mercer_dataset){.x = COLUMN(1, 2, 3), .y = COLUMN(1, 2, 2)}, options_for(1, false));
    assert_same(coefficients(f, model), COLUMN(1.0 / 3, 4.0 / 7, -2.0 / 7), 1e-13);
    assert_same(predict(f, model, COLUMN(4)), COLUMN(68.0 / 21), 1e-12);
}

static void a_precomputed_kernel_has_its_worked_values(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = mercer_matrix_float64((double[]){2, 1, 1, 2}, 2, 2),
                           .y = COLUMN(1, 0)};
    mercer_model *model = ridge(f, "precomputed", data, options_for(1, false));
    assert_same(coefficients(f, model), COLUMN(3.0 / 8, -1.0 / 8), 1e-15);
    assert_null(strstr(mercer_model_report(model), "indefinite"));
    matrix_set(data.x, 1, 0, 0);
    assert_fails(f, try_fit(f, "precomputed", data, options_for(1, false), &model),
                 MERCER_INVALID_ARGUMENT,
                 "not symmetric: entry (0, 1) is 1, but entry (1, 0) is 0");
}

static void unix_times_are_fitted_rightly(void **state) {
    Fixture *f = *state;
    const double t = 1.7e9;
    mercer_dataset data = random_data(f, 20, 1, 1);
    for (int i = 0; i < 20; i++) {
        matrix_set(data.x, i, 0, t + i);
        matrix_set(data.y, i, 0, sin(i / 3.0));
    }
    assert_same(predict(f, ridge(f, "rbf(gamma=0.1)", data, options_for(1e-3, false)),
                        COLUMN(t + 2.5, t + 10.5)),
                COLUMN(0.7416427181477, -0.3510006352809), 1e-12);
}

static void the_intercept_is_not_penalised(void **state) {
    Fixture *f = *state;
    mercer_dataset data = random_data(f, 10, 1, 1);
    for (int i = 0; i < 10; i++) {
        matrix_set(data.x, i, 0, i);
        matrix_set(data.y, i, 0, 1000 + sin(i));
    }
    assert_same(predict(f, ridge(f, "rbf(gamma=0.5)", data, options_for(1, true)), COLUMN(4.5, 30)),
                COLUMN(999.4641087308, 1000.189488325), 1e-9);
}

static void no_penalty_on_a_linear_kernel_is_least_squares(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(1, 2, 3), .y = COLUMN(1, 2, 2)};
    assert_same(predict(f, ridge(f, "linear", data, options_for(0, false)), COLUMN(1)),
                COLUMN(11.0 / 14), 1e-14);
    assert_same(predict(f, ridge(f, "linear", data, options_for(0, true)), COLUMN(0, 1)),
                COLUMN(2.0 / 3, 7.0 / 6), 1e-14);
}

static void notes_name_a_singular_or_indefinite_kernel(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(1, 2), .y = COLUMN(1, 0)};
    /* The least eigenvalue is -0.41, so the larger lambda makes the system definite. */
    for (int lambda = 0; lambda < 2; lambda++) {
        mercer_model *model =
            ridge(f, "sigmoid(gamma=1, coef0=-1)", data, options_for(lambda, false));
        assert_non_null(strstr(mercer_model_report(model), "K is indefinite"));
        assert_close(mercer_model_number(model, "residual"), 0, 1e-14);
    }
    data = (mercer_dataset){.x = COLUMN(1, 1 + 1e-12, 5), .y = COLUMN(1, 3, 4)};
    mercer_model *model = ridge(f, "rbf(l=1)", data, options_for(0, false));
    assert_non_null(strstr(mercer_model_report(model), "(rank 2 of 3)"));
    assert_same(predict(f, model, data.x), COLUMN(2, 2, 4), 1e-13);
}

/* The kernel sees only column 0, where the two sets of rows are too far apart to interact. So each
 * is fitted as the sum of w y over (W + lambda). */
static void repeated_rows_cost_no_digits_at_any_lambda(void **state) {
    Fixture *f = *state;
    const double x[] = {0, 1, 100, 2, 100, 3, -0.0, 4, 100, 5, 0, 6};
    const double weights[] = {0, 1, 2, 3, 1, 0.5};
    mercer_dataset data = {mercer_matrix_float64(x, 6, 2), COLUMN(9, 0.1, 0.7, 1.3, 2.9, -1),
                           .weights = weights};
    const double lambdas[] = {0, 1e-14, 1e-12, 1e-9, 1e-3, 1};
    for (int k = 0; k < 6; k++) {
        double lambda = lambdas[k];
        mercer_model *model = ridge(f, "rbf[0](l=1)", data, options_for(lambda, false));
        double near = 3.4 / (3.5 + lambda);
        double far = 4.4 / (4 + lambda);
        Matrix fitted = COLUMN(near, far, far, near, far, near);
        assert_same(predict(f, model, data.x), fitted, 1e-12);
        bool noted = strstr(mercer_model_report(model), "2 of 5 rows are distinct");
        assert_true(noted == (lambda < 1e-6));
        for (int i = 0; i < 6; i++) {
            double value = matrix_get(fitted, i, 0);
            double alpha = noted ? value / (value == near ? 3.5 : 4)
                                 : (matrix_get(data.y, i, 0) - value) / lambda;
            assert_close(matrix_get(coefficients(f, model), i, 0), weights[i] * alpha, 1e-11);
        }
    }
}

static void wide_rows_repeat_only_if_all_their_columns_do(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = random_matrix(f, MERCER_FLOAT32, 3, 100), .y = COLUMN(1, 2, 7)};
    matrix_fill(data.x, 1);
    matrix_set(data.x, 1, 1, 0);
    mercer_model *model = ridge(f, "rbf(l=1)", data, options_for(1e-15, true));
    assert_same(predict(f, model, data.x), COLUMN(4, 2, 4), 1e-13);
}

/* A valid kernel of low numerical rank, saved with six decimals. */
static void rounding_does_not_refute_a_precomputed_kernel(void **state) {
    Fixture *f = *state;
    mercer_dataset data = random_data(f, 300, 300, 1);
    for (int i = 0; i < 300; i++)
        for (int j = 0; j < 300; j++)
            matrix_set(data.x, i, j, round(1e6 * exp(-1e-4 * (i - j) * (i - j))) / 1e6);
    Options options = options_for(0.01, false);
    assert_null(strstr(mercer_model_report(ridge(f, "precomputed", data, options)), "indefinite"));
    matrix_set(data.x, 0, 0, 0.999);
    assert_non_null(
        strstr(mercer_model_report(ridge(f, "precomputed", data, options)), "indefinite"));
}

/* With everything left to the data, so that starting values must respect the weights too. */
static void weight_2_repeats_a_row_and_weight_0_removes_it(void **state) {
    Fixture *f = *state;
    const int64_t sizes[] = {12, 1500};
    for (int trial = 0; trial < 4; trial++) {
        int64_t n = sizes[trial / 2];
        mercer_dataset plain = random_data(f, n, 3, 2);
        mercer_dataset weighted = plain;
        matrix_copy(matrix_rows(plain.x, 1, 1), matrix_rows(plain.x, 0, 1));
        matrix_copy(matrix_rows(plain.y, 1, 1), matrix_rows(plain.y, 0, 1));
        assert_ok(f, matrix_duplicate(f->context, &f->arena, plain.x, &weighted.x));
        matrix_fill(matrix_rows(weighted.x, 0, 1), 1e6);
        Matrix weights = random_matrix(f, MERCER_FLOAT64, n, 1);
        matrix_fill(weights, 1);
        matrix_copy(COLUMN(0, 2), matrix_rows(weights, 0, 2));
        weighted.weights = weights.data;

        Options options = options_for(NAN, true);
        options.scale = trial % 2 ? MERCER_SCALE_STANDARD : MERCER_SCALE_AUTO;
        mercer_model *model = ridge(f, "rbf", weighted, options);
        assert_close(matrix_get(coefficients(f, model), 0, 1), 0, 0);
        assert_same(predict(f, model, plain.x),
                    predict(f, ridge(f, "rbf", plain, options), plain.x), 1e-9);
    }
}

static void a_precomputed_kernel_agrees_with_its_expression(void **state) {
    Fixture *f = *state;
    const char *expression = "matern32(l=2) + 0.1 * rq[1](l=1, alpha=1)";
    mercer_kernel *kernel;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    mercer_dataset data = random_data(f, 1100, 3, 1);
    Matrix weights = random_matrix(f, MERCER_FLOAT64, 1100, 1);
    for (int i = 0; i < weights.rows; i++)
        matrix_set(weights, i, 0, i % 50);
    data.weights = weights.data;
    mercer_dataset stored = data;
    stored.x = random_matrix(f, MERCER_FLOAT64, 1100, 1100);
    assert_ok(f, mercer_kernel_gram(f->context, kernel, &data.x, NULL, &stored.x));
    mercer_kernel_destroy(kernel);
    Options options = options_for(1, true);
    assert_same(predict(f, ridge(f, "precomputed", stored, options), matrix_rows(stored.x, 0, 9)),
                predict(f, ridge(f, expression, data, options), matrix_rows(data.x, 0, 9)), 1e-9);
}

/* Wide rows make the operator keep K, and a small budget makes it compute K again. */
static void the_memory_budget_does_not_change_the_answer(void **state) {
    Fixture *f = *state;
    mercer_dataset data = random_data(f, 1100, 100, 1);
    Matrix expected = coefficients(f, ridge(f, "rbf(l=10)", data, options_for(0.1, true)));
    mercer_context_set_memory(f->context, 10000000);
    assert_same(coefficients(f, ridge(f, "rbf(l=10)", data, options_for(0.1, true))), expected,
                1e-9);
    mercer_context_set_memory(f->context, 1000000);
    mercer_model *model;
    assert_fails(f, try_fit(f, "rbf", data, options_for(0.1, true), &model), MERCER_OUT_OF_MEMORY,
                 "1100 rows");
}

static void each_target_may_have_its_own_lambda(void **state) {
    Fixture *f = *state;
    const double lambdas[] = {0.5, 2, 0.5};
    mercer_dataset data = random_data(f, 30, 2, 3);
    Options options = options_for(NAN, true);
    options.target_lambdas = lambdas;
    Matrix together = predict(f, ridge(f, "rbf(l=1)", data, options), data.x);
    for (int j = 0; j < 3; j++) {
        mercer_dataset one = {.x = data.x, .y = matrix_columns(data.y, j, 1)};
        assert_same(predict(f, ridge(f, "rbf(l=1)", one, options_for(lambdas[j], true)), data.x),
                    matrix_columns(together, j, 1), 1e-12);
    }
}

static void units_and_origins_change_nothing_by_default(void **state) {
    Fixture *f = *state;
    mercer_dataset data = random_data(f, 50, 2, 1);
    Matrix expected = predict(f, ridge(f, "matern52", data, options_for(NAN, true)), data.x);
    for (int i = 0; i < 50; i++) {
        matrix_set(data.x, i, 0, 1e-9 * matrix_get(data.x, i, 0));
        matrix_set(data.x, i, 1, 1.7e9 + 86400 * matrix_get(data.x, i, 1));
    }
    mercer_model *model = ridge(f, "matern52", data, options_for(NAN, true));
    assert_same(predict(f, model, data.x), expected, 1e-8);
    mercer_model *pasted =
        ridge(f, mercer_model_text(model, "kernel"), data, options_for(NAN, true));
    assert_same(predict(f, pasted, data.x), predict(f, model, data.x), 0);
}

static void float32_input_gives_the_float64_answer_every_time(void **state) {
    Fixture *f = *state;
    mercer_dataset narrow = {.x = random_matrix(f, MERCER_FLOAT32, 1500, 4),
                             .y = random_matrix(f, MERCER_FLOAT32, 1500, 1)};
    mercer_dataset wide = {0};
    assert_ok(f, matrix_duplicate(f->context, &f->arena, narrow.x, &wide.x));
    assert_ok(f, matrix_duplicate(f->context, &f->arena, narrow.y, &wide.y));
    assert_ok(f, mercer_context_set_threads(f->context, 3));
    Options options = options_for(0.01, true);
    assert_same(predict(f, ridge(f, "rbf", narrow, options), narrow.x),
                predict(f, ridge(f, "rbf", wide, options), wide.x), 0);
}

static bool count_down(void *user, const char *stage, double fraction) {
    assert_true(*stage && fraction >= 0 && fraction <= 1);
    return --*(int *)user != 0;
}

static void a_fit_can_be_cancelled_at_every_report(void **state) {
    Fixture *f = *state;
    mercer_dataset data = random_data(f, 1400, 3, 1);
    int remaining;
    mercer_context_set_progress(f->context, count_down, &remaining);
    for (int reports = 1; reports <= 6; reports++) {
        remaining = reports;
        mercer_model *model;
        assert_fails(f, try_fit(f, "rbf", data, options_for(0.1, true), &model), MERCER_CANCELLED,
                     "cancelled");
        assert_int_equal(remaining, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_dual_of_a_quadratic_ridge_has_its_worked_values),
                                       TEST(a_precomputed_kernel_has_its_worked_values),
                                       TEST(unix_times_are_fitted_rightly),
                                       TEST(the_intercept_is_not_penalised),
                                       TEST(no_penalty_on_a_linear_kernel_is_least_squares),
                                       TEST(notes_name_a_singular_or_indefinite_kernel),
                                       TEST(repeated_rows_cost_no_digits_at_any_lambda),
                                       TEST(wide_rows_repeat_only_if_all_their_columns_do),
                                       TEST(rounding_does_not_refute_a_precomputed_kernel),
                                       TEST(weight_2_repeats_a_row_and_weight_0_removes_it),
                                       TEST(a_precomputed_kernel_agrees_with_its_expression),
                                       TEST(the_memory_budget_does_not_change_the_answer),
                                       TEST(each_target_may_have_its_own_lambda),
                                       TEST(units_and_origins_change_nothing_by_default),
                                       TEST(float32_input_gives_the_float64_answer_every_time),
                                       TEST(a_fit_can_be_cancelled_at_every_report)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
