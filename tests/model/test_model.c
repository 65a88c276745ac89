#include "model/fitted.h"

#include <pthread.h>

static void a_model_describes_itself(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 7);
    const mercer_model *model = fit(f, "rbf(l=2)", data);
    assert_int_equal(mercer_model_column_count(model), 3);
    assert_int_equal(mercer_model_target_count(model), 2);
    assert_string_equal(mercer_model_column_names(model)[1], data.column_names[1]);
    assert_string_equal(mercer_model_target_names(model)[1], "cost");
    assert_string_equal(mercer_model_text(model, "model"), "krr");
    assert_close(mercer_model_number(model, "rows"), 7, 0);
    assert_true(isnan(mercer_model_number(model, "model")) &&
                isnan(mercer_model_number(model, NULL)));
    assert_null(mercer_model_text(model, "rows"));

    json_t *report = json_loads(mercer_model_report(model), 0, NULL);
    assert_ok(f, adopt_json(f->context, &f->arena, report));
    assert_close(json_number_value(json_object_get(report, "lambda")),
                 mercer_model_number(model, "lambda"), 0);
    assert_true(json_is_array(json_object_get(report, "notes")));
    assert_non_null(strstr(mercer_model_report(model), "[], \"target_names\": [\"yield\", \"cost"));

    Matrix view;
    assert_ok(f, mercer_model_array(f->context, model, "coefficients", &view));
    assert_true(view.rows == 7 && view.columns == 2);
    assert_fails(f, mercer_model_array(f->context, model, "alpha", &view), MERCER_INVALID_ARGUMENT,
                 "no array 'alpha', only '");
    model = fit(f, "linear", (mercer_dataset){.x = data.x, .y = data.y});
    assert_true(!mercer_model_column_names(model) && !mercer_model_target_names(model));
}

static void prediction_checks_its_arguments(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 5);
    const mercer_model *model = fit(f, "rbf", data);
    assert_fails(f, mercer_model_predict(f->context, NULL, &data.x, &data.y),
                 MERCER_INVALID_ARGUMENT, "model is NULL");
    assert_fails(f, mercer_model_predict(f->context, model, &data.y, &data.y),
                 MERCER_INVALID_ARGUMENT, "x has 2 columns, but the model was fitted on 3");
    assert_fails(f, mercer_model_predict(f->context, model, &data.x, &data.x),
                 MERCER_INVALID_ARGUMENT, "out is 5 x 3, but must be 5 x 2");
    matrix_set(data.x, 4, 0, NAN);
    assert_fails(f, mercer_model_predict(f->context, model, &data.x, &data.y),
                 MERCER_INVALID_ARGUMENT, "x contains NaN at row 4");
    Matrix x = mercer_matrix_float64(NULL, 0, 3);
    Matrix out = mercer_matrix_float64(NULL, 0, 2);
    assert_ok(f, mercer_model_predict(f->context, model, &x, &out));
}

static void assert_scores_by_definition(Fixture *f, double offset, double scale) {
    mercer_dataset data = named_data(f, 30);
    for (int k = 0; k < 60; k++)
        matrix_set(data.y, k / 2, k % 2, offset + scale * matrix_get(data.y, k / 2, k % 2));
    const mercer_model *model = fit(f, "rbf(l=3)", data);
    Matrix predictions = predict(f, model, data.x);
    mercer_scores expected = {0};
    for (int j = 0; j < 2; j++) {
        double sum = 0;
        double squares = 0;
        double squared_errors = 0;
        for (int i = 0; i < 30; i++) {
            double y = (matrix_get(data.y, i, j) - offset) / scale;
            double error = (matrix_get(predictions, i, j) - matrix_get(data.y, i, j)) / scale;
            sum += y;
            squares += y * y;
            squared_errors += error * error;
            expected.mae += fabs(error) / 60;
        }
        expected.rmse += sqrt(squared_errors / 30) / 2;
        expected.r2 += (1 - squared_errors / (squares - sum * sum / 30)) / 2;
    }
    mercer_scores scores;
    assert_ok(f, mercer_model_score(f->context, model, &data.x, &data.y, &scores));
    assert_close(scores.rmse / scale, expected.rmse, 1e-14);
    assert_close(scores.mae / scale, expected.mae, 1e-14);
    assert_close(scores.r2, expected.r2, 1e-14);
}

static void scores_hold_at_any_offset_and_scale(void **state) {
    assert_scores_by_definition(*state, 0, 1);
    assert_scores_by_definition(*state, 1e13, 1);
    assert_scores_by_definition(*state, 0, 1e200);
    assert_scores_by_definition(*state, 0, 1e-200);
}

static void a_constant_target_scores_1_or_0(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 6);
    const mercer_model *model = fit(f, "rbf", data);
    Matrix x = matrix_rows(data.x, 0, 1);
    Matrix y = predict(f, model, x);
    mercer_scores scores;
    assert_ok(f, mercer_model_score(f->context, model, &x, &y, &scores));
    assert_true(scores.rmse == 0 && scores.r2 == 1);
    matrix_set(y, 0, 0, 100);
    assert_ok(f, mercer_model_score(f->context, model, &x, &y, &scores));
    assert_close(scores.r2, 0.5, 0);
    assert_fails(f, mercer_model_score(f->context, model, &data.x, &y, &scores),
                 MERCER_INVALID_ARGUMENT, "x has 6 rows, but y has 1");
    assert_fails(f, mercer_model_score(f->context, model, &x, &x, &scores), MERCER_INVALID_ARGUMENT,
                 "y has 3 columns, but the model predicts 2");
}

typedef struct Worker {
    pthread_t thread;
    const mercer_model *model;
    Matrix x, out, expected;
    bool agrees;
} Worker;

static void *predict_repeatedly(void *argument) {
    Worker *worker = argument;
    mercer_context *context = mercer_context_create();
    worker->agrees = true;
    for (int round = 0; round < 20; round++)
        worker->agrees &=
            mercer_model_predict(context, worker->model, &worker->x, &worker->out) == MERCER_OK &&
            same_bits(worker->out, worker->expected);
    mercer_context_destroy(context);
    return NULL;
}

static void many_threads_predict_at_once(void **state) {
    enum {
        WORKERS = 8
    };
    Fixture *f = *state;
    const mercer_model *model = fit(f, "matern52 + linear", named_data(f, 300));
    Worker workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        Matrix x = random_matrix(f, MERCER_FLOAT64, 1 + 10 * i * i, 3);
        workers[i] = (Worker){.model = model, .x = x, .expected = predict(f, model, x)};
        workers[i].out = random_matrix(f, MERCER_FLOAT64, x.rows, 2);
    }
    for (Worker *worker = workers; worker < workers + WORKERS; worker++)
        assert_int_equal(pthread_create(&worker->thread, NULL, predict_repeatedly, worker), 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < WORKERS; i++)
        assert_true(workers[i].agrees);
}

static bool fits_on_two_threads(Fixture *f) {
    assert_ok(f, mercer_context_set_threads(f->context, 2));
    return mercer_model_number(fit(f, "rbf", named_data(f, 900)), "residual") < 1e-8;
}

static void a_forked_child_can_fit(void **state) {
    assert_true(fits_on_two_threads(*state));
    assert_true(succeeds_in_child(fits_on_two_threads, *state));
    assert_true(fits_on_two_threads(*state));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_model_describes_itself),
        SCRATCH_TEST(prediction_checks_its_arguments),
        SCRATCH_TEST(scores_hold_at_any_offset_and_scale),
        SCRATCH_TEST(a_constant_target_scores_1_or_0),
        SCRATCH_TEST(many_threads_predict_at_once),
        SCRATCH_TEST(a_forked_child_can_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
