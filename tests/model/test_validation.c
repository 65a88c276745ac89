#include "model/validated.h"

static void assert_closed_form_is_refits(Fixture *f, Learner *l, mercer_dataset data) {
    Matrix closed = random_matrix(f, MERCER_FLOAT64, data.y.rows, data.y.columns);
    Matrix refitted = random_matrix(f, MERCER_FLOAT64, data.y.rows, data.y.columns);
    mercer_validation a = validate(f, l, data, leave_each_out(false), &closed);
    assert_true(a.closed_form && !a.optimistic && l->fits == 1);
    mercer_validation b = validate(f, l, data, leave_each_out(true), &refitted);
    assert_true(!b.closed_form && l->fits == 1 + b.folds && a.train_rows == b.train_rows);
    for (int64_t i = 0; i < data.y.rows; i++) {
        if (data.weights && data.weights[i] == 0)
            assert_true(isnan(matrix_get(closed, i, 0)));
        else
            assert_same(matrix_rows(closed, i, 1), matrix_rows(refitted, i, 1), 1e-8);
    }
    assert_true(isnan(a.scores.nll) == !l->gp);
    if (l->gp) {
        assert_close(a.scores.nll, b.scores.nll, 1e-9);
        assert_close(a.scores.coverage95, b.scores.coverage95, 1e-12);
    }
}

static void the_closed_form_is_what_refits_give(void **state) {
    static const char *const KERNELS[] = {"matern52(l=1)", "poly", "sigmoid(gamma=1, coef0=-1)"};
    static const double LAMBDAS[] = {0.3, 0.01, 0.3};
    Fixture *f = *state;
    for (int k = 0; k < 24; k++) {
        mercer_dataset data = smooth_data(f, 90, 3, 0.1);
        if (k & 1)
            roughen(f, &data);
        data.groups = k & 2 ? random_labels(f, 90, 60) : NULL;
        Learner l = learner(f, KERNELS[k / 8], 0.05, k & 4);
        l.ridge.target_lambdas = k % 3 ? NULL : LAMBDAS;
        assert_closed_form_is_refits(f, &l, data);
    }
}

static void so_is_a_gaussian_process_with_its_error_bars(void **state) {
    Fixture *f = *state;
    mercer_gp_options options;
    mercer_gp_options_init(&options, sizeof options);
    options.noise = 0.05;
    options.tune = false;
    for (int k = 0; k < 4; k++) {
        mercer_dataset data = smooth_data(f, 90, 2, 0.2);
        roughen(f, &data);
        data.groups = k & 1 ? random_labels(f, 90, 60) : NULL;
        options.intercept = k & 2;
        Learner l = learner(f, "2 * rbf(l=1)", NAN, true);
        l.gp = &options;
        assert_closed_form_is_refits(f, &l, data);
    }
}

static void a_precomputed_kernel_is_cut_both_ways(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 50, 1, 0.1);
    roughen(f, &data);
    Learner plain = learner(f, "rbf(l=1)", 0.1, true),
            stored = learner(f, "precomputed", 0.1, true);
    mercer_dataset gram = data;
    gram.x = random_matrix(f, MERCER_FLOAT64, 50, 50);
    assert_ok(f, mercer_kernel_gram(f->context, plain.kernel, &data.x, NULL, &gram.x));
    assert_closed_form_is_refits(f, &stored, gram);
    assert_close(validate(f, &stored, gram, leave_each_out(false), NULL).scores.rmse,
                 validate(f, &plain, data, leave_each_out(false), NULL).scores.rmse, 1e-10);
}

/* Left out one at a time, each row of this noise would be predicted by its twin. */
static void repeated_rows_do_not_flatter(void **state) {
    Fixture *f = *state;
    mercer_dataset twice = smooth_data(f, 160, 1, 2);
    mercer_dataset once = {matrix_rows(twice.x, 0, 80), .y = matrix_rows(twice.y, 0, 80)};
    matrix_copy(once.x, matrix_rows(twice.x, 80, 80));
    matrix_copy(once.y, matrix_rows(twice.y, 80, 80));
    Learner narrow = learner(f, "rbf(l=0.05)", 1e-4, true);
    mercer_validation result = validate(f, &narrow, twice, leave_each_out(false), NULL);
    assert_int_equal(result.repeated_rows, 80);
    narrow.ridge.lambda /= 2;
    assert_close(result.scores.rmse,
                 validate(f, &narrow, once, leave_each_out(true), NULL).scores.rmse, 1e-9);
    assert_true(result.scores.rmse > 1.8);

    const mercer_model *tuned = fit(f, "rbf", twice);
    assert_true(mercer_model_number(tuned, "validation_rmse") > 1.7);
    assert_non_null(strstr(mercer_model_text(tuned, "validation"), "repeated rows"));
}

typedef struct Spy {
    Learner learner;
    int times_trained[40];
    int64_t most_rows;
} Spy;

static mercer_status spy_on_fit(void *user, mercer_context *context, const mercer_dataset *data,
                                const int64_t *rows, mercer_model **model) {
    Spy *spy = user;
    int in_group[40] = {0};
    for (int64_t i = 0; i < data->x.rows; i++) {
        assert_true(matrix_get(data->x, i, 0) == (double)rows[i]);
        spy->times_trained[rows[i]]++;
        in_group[data->groups[i]]++;
    }
    for (int group = 1; data->x.rows > 9 && group < 40; group++)
        assert_true(in_group[group] == 0 || in_group[group] == 2);
    spy->most_rows = max_int64(spy->most_rows, data->x.rows);
    return learn(&spy->learner, context, data, rows, model);
}

static void folds_keep_groups_whole_and_hold_each_row_out_once(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 40, 1, 0.1);
    int64_t groups[40];
    for (int i = 0; i < 40; i++) {
        matrix_set(data.x, i, 0, i);
        groups[i] = i < 24 ? 0 : i / 2;
    }
    data.groups = groups;
    mercer_validation_options options = leave_each_out(false);
    options.loo = false;
    mercer_validation result;
    for (int k = 0; k < 40; k++) {
        mercer_context_set_seed(f->context, (uint64_t)k);
        Spy spy = {.learner = learner(f, "rbf(l=3)", 1, true)};
        options.folds = 2 + k % 8;
        assert_ok(
            f, mercer_cross_validate(f->context, spy_on_fit, &spy, &data, &options, NULL, &result));
        assert_int_equal(result.folds, 2 + k % 8);
        for (int i = 0; i < 40; i++)
            assert_int_equal(spy.times_trained[i], result.folds - 1);
    }
    Spy spy = {.learner = learner(f, "rbf(l=3)", 1, true)};
    options.train_rows = 9;
    assert_ok(f,
              mercer_cross_validate(f->context, spy_on_fit, &spy, &data, &options, NULL, &result));
    assert_true(spy.most_rows == 9 && result.train_rows == 9);
    options.folds = 10;
    assert_fails(
        f, mercer_cross_validate(f->context, spy_on_fit, &spy, &data, &options, NULL, &result),
        MERCER_INVALID_ARGUMENT, "10 folds need as many groups, but the data has 9");
}

static void groups_on_one_design_stand_as_given(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 105, 1, 0.1);
    int64_t groups[105];
    for (int i = 0; i < 105; i++) {
        groups[i] = i / 3;
        matrix_copy(matrix_rows(data.x, i % 3, 1), matrix_rows(data.x, i, 1));
    }
    data.groups = groups;
    Learner l = learner(f, "rbf(l=1)", 0.5, true);
    assert_closed_form_is_refits(f, &l, data);
    mercer_validation result = validate(f, &l, data, leave_each_out(false), NULL);
    assert_int_equal(result.folds, 35);
    assert_non_null(strstr(result.note, "link all the groups"));
}

static bool stop_halfway(void *user, const char *stage, double fraction) {
    (void)user;
    assert_string_equal(stage, "cross-validating");
    return fraction < 0.5;
}

static void tuning_once_is_optimistic_and_refits_can_be_cancelled(void **state) {
    Fixture *f = *state;
    mercer_dataset data = smooth_data(f, 40, 1, 0.3);
    Learner l = learner(f, "rbf", NAN, true);
    mercer_validation result = validate(f, &l, data, leave_each_out(false), NULL);
    assert_true(result.optimistic);
    assert_close(result.scores.rmse, mercer_model_number(fit(f, "rbf", data), "validation_rmse"),
                 1e-9);
    mercer_context_set_progress(f->context, stop_halfway, NULL);
    assert_fails(f, mercer_cross_validate(f->context, learn, &l, &data, NULL, NULL, &result),
                 MERCER_CANCELLED, "in fold 4 of 5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_closed_form_is_what_refits_give),
        TEST(so_is_a_gaussian_process_with_its_error_bars),
        TEST(a_precomputed_kernel_is_cut_both_ways),
        TEST(repeated_rows_do_not_flatter),
        TEST(folds_keep_groups_whole_and_hold_each_row_out_once),
        TEST(groups_on_one_design_stand_as_given),
        TEST(tuning_once_is_optimistic_and_refits_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
