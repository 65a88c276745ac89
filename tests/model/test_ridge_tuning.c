#include "model/validated.h"

#include <stdio.h>

enum {
    LAMBDAS = 30,
    LAMBDA_COLUMN = 2,
    RMSE_COLUMN = 3
};

static const double *lambda_grid(void) {
    static double lambdas[LAMBDAS];
    for (int k = 0; k < LAMBDAS; k++)
        lambdas[k] = pow(10, 1 - k / 5.0);
    return lambdas;
}

static mercer_model *search(Fixture *f, const Learner *l, mercer_dataset data, int64_t count) {
    mercer_grid grid = {&l->kernel, 1, .lambdas = lambda_grid(), .lambda_count = count};
    mercer_model *model = NULL;
    assert_ok(f, mercer_kernel_ridge_search(f->context, &grid, &data, &l->ridge, &model));
    return keep(f, model);
}

static Matrix array(Fixture *f, const mercer_model *model, const char *name) {
    Matrix values;
    assert_ok(f, mercer_model_array(f->context, model, name, &values));
    return values;
}

static bool says(const mercer_model *model, const char *words) {
    return strstr(mercer_model_report(model), words);
}

/* Many lambdas take an eigendecomposition, and two take factors: of two panels in the last case. */
static void both_ways_along_the_path_agree_with_refits(void **state) {
    Fixture *f = *state;
    for (int k = 0; k < 9; k++) {
        int64_t rows = k < 8 ? 70 : 800;
        mercer_dataset data = smooth_data(f, rows, 2, 0.1);
        roughen(f, &data);
        data.groups = k & 1 ? NULL : random_labels(f, rows, k < 8 ? 30 : 12);
        Learner l = learner(f, k & 2 ? "sigmoid(gamma=1, coef0=-1)" : "rbf(l=1)", NAN, k & 4);
        Matrix many = array(f, search(f, &l, data, LAMBDAS), "trials");
        Matrix two = array(f, search(f, &l, data, 2), "trials");
        assert_same(two, matrix_rows(many, LAMBDAS - 2, 2), 1e-9);
        for (int64_t row = 3; row < LAMBDAS; row += 13) {
            l.ridge.lambda = matrix_get(many, row, LAMBDA_COLUMN);
            double rmse = validate(f, &l, data, leave_each_out(true), NULL).scores.rmse;
            assert_close(matrix_get(many, row, RMSE_COLUMN), rmse, 1e-6 * rmse);
        }
    }
}

static void the_search_is_as_good_as_a_fine_grid(void **state) {
    Fixture *f = *state;
    for (int k = 0; k < 3; k++) {
        mercer_dataset data = smooth_data(f, 100, 1, 0.05 * pow(4, k));
        Learner open = learner(f, "rbf", NAN, true);
        open.ridge.scale = MERCER_SCALE_NONE;
        mercer_model *model = NULL;
        assert_ok(f, learn(&open, f->context, &data, NULL, &model));
        double found = mercer_model_number(keep(f, model), "validation_rmse"), least = INFINITY;
        for (int step = -15; step <= 15; step++) {
            char expression[40];
            (void)snprintf(expression, sizeof expression, "rbf(l=%.17g)", pow(2, step / 5.0));
            Learner l = learner(f, expression, NAN, true);
            least =
                fmin(least, mercer_model_number(search(f, &l, data, LAMBDAS), "validation_rmse"));
        }
        assert_true(found < 1.03 * least);
    }
}

/* 500 rows see only the trend in this, at under two for each period. */
static void more_rows_find_detail_that_a_sample_missed(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 1500, 1, 0);
    data.x.columns = 1;
    for (int64_t i = 0; i < data.x.rows; i++) {
        double x = draw_uniform(&f->draws);
        matrix_set(data.x, i, 0, x);
        matrix_set(data.y, i, 0, 3 * x + sin(2 * M_PI * 270 * x));
    }
    assert_true(mercer_model_number(fit(f, "matern52", data), "validation_rmse") < 0.35);
}

static void a_small_budget_tunes_on_a_sample_and_says_so(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 1100, 1, 0.1);
    mercer_context_set_memory(f->context, 9000000);
    const mercer_model *model = fit(f, "rbf", data);
    assert_true(mercer_model_number(model, "validation_rows") < 1100 &&
                says(model, "random sample"));
    assert_true(mercer_model_number(model, "validation_rmse") < 0.2);
}

static void scaling_targets_or_weights_changes_nothing(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 60, 2, 0.1);
    roughen(f, &data);
    Matrix expected = predict(f, fit(f, "matern32", data), data.x);
    for (int64_t i = 0; i < 60; i++) {
        ((double *)data.weights)[i] *= 1e-7;
        matrix_set(data.y, i, 1, 1e100 * matrix_get(data.y, i, 1));
    }
    Matrix found = predict(f, fit(f, "matern32", data), data.x);
    assert_same(matrix_columns(found, 0, 1), matrix_columns(expected, 0, 1), 1e-8);
}

static void each_target_gets_the_lambda_that_it_would_alone(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 50, 70, 0.02);
    Learner l = learner(f, "rbf(l=1)", NAN, true);
    l.ridge.per_target = true;
    const mercer_model *together = search(f, &l, data, LAMBDAS);
    Matrix lambdas = array(f, together, "lambdas"), predictions = predict(f, together, data.x);
    assert_true(matrix_get(lambdas, 0, 0) < matrix_get(lambdas, 0, 69));
    for (int64_t j = 0; j < 70; j += 23) {
        mercer_dataset one = {data.x, .y = matrix_columns(data.y, j, 1)};
        const mercer_model *alone = search(f, &l, one, LAMBDAS);
        assert_true(mercer_model_number(alone, "lambda") == matrix_get(lambdas, 0, j));
        assert_same(predict(f, alone, data.x), matrix_columns(predictions, j, 1), 1e-9);
    }

    const mercer_model *shared = fit(f, "rbf", data);
    l = learner(f, mercer_model_text(shared, "kernel"), mercer_model_number(shared, "lambda"),
                true);
    assert_close(mercer_model_number(shared, "validation_r2"),
                 validate(f, &l, data, leave_each_out(true), NULL).scores.r2, 1e-9);
}

static void ard_leaves_out_a_column_of_noise(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 80, 1, 0);
    for (int64_t i = 0; i < 80; i++)
        matrix_set(data.y, i, 0, sin(3 * matrix_get(data.x, i, 0)) + 0.02 * draw_normal(&f->draws));
    assert_true(mercer_model_number(fit(f, "matern52(ard)", data), "validation_rmse") <
                0.6 * mercer_model_number(fit(f, "matern52", data), "validation_rmse"));
}

/* In K, the column of times leaves no trace of the other. */
static void few_features_are_tuned_on_all_rows_in_any_units(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 20000, 1, 0);
    for (int64_t i = 0; i < data.x.rows; i++) {
        double days = matrix_get(data.x, i, 0);
        matrix_set(data.x, i, 0, 1.7e9 + 86400 * days);
        matrix_set(data.y, i, 0, days + 5 * matrix_get(data.x, i, 1) + draw_normal(&f->draws));
    }
    mercer_context_set_memory(f->context, 100000000);
    const mercer_model *model = fit(f, "linear", data);
    mercer_scores scores;
    assert_ok(f, mercer_model_score(f->context, model, &data.x, &data.y, &scores));
    assert_close(scores.rmse, 1, 0.02);
    assert_close(mercer_model_number(model, "validation_rmse"), scores.rmse, 1e-3);
}

static void ends_get_notes_and_given_values_are_kept(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 60, 1, 0.1);
    Learner l = learner(f, "rbf(l=1)", 0.25, true);
    assert_true(says(search(f, &l, data, 3), "smallest in the grid"));
    assert_false(says(search(f, &l, data, LAMBDAS), "in the grid"));
    assert_true(says(fit(f, "rbf(l=0.01..0.2)", data), "longest that its bounds allow"));
    mercer_model *model = NULL;
    assert_ok(f, learn(&l, f->context, &data, NULL, &model));
    assert_false(says(keep(f, model), "validation"));
    l = learner(f, "rbf(l=~100)", 0.25, true);
    assert_ok(f, learn(&l, f->context, &data, NULL, &model));
    assert_true(mercer_model_number(keep(f, model), "lambda") == 0.25);
    assert_true(mercer_model_number(model, "validation_r2") > 0.5);
}

static void bad_grids_and_lone_groups_are_refused(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 20, 1, 0.1);
    Learner l = learner(f, "linear", NAN, true);
    mercer_model *model = NULL;
    mercer_grid grid = {&l.kernel, 1, .lambdas = &(double){-1}, .lambda_count = 1};
    assert_fails(f, mercer_kernel_ridge_search(f->context, &grid, &data, NULL, &model),
                 MERCER_INVALID_ARGUMENT, "the lambda -1");
    grid.lambdas = &(double){0};
    assert_fails(f, mercer_kernel_ridge_search(f->context, &grid, &data, NULL, &model),
                 MERCER_NUMERICAL_ERROR, "singular for every candidate");
    data.groups = random_labels(f, 20, 1);
    assert_fails(f, learn(&l, f->context, &data, NULL, &model), MERCER_INVALID_ARGUMENT,
                 "one group");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(both_ways_along_the_path_agree_with_refits),
        TEST(the_search_is_as_good_as_a_fine_grid),
        TEST(more_rows_find_detail_that_a_sample_missed),
        TEST(a_small_budget_tunes_on_a_sample_and_says_so),
        TEST(scaling_targets_or_weights_changes_nothing),
        TEST(each_target_gets_the_lambda_that_it_would_alone),
        TEST(ard_leaves_out_a_column_of_noise),
        TEST(few_features_are_tuned_on_all_rows_in_any_units),
        TEST(ends_get_notes_and_given_values_are_kept),
        TEST(bad_grids_and_lone_groups_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
