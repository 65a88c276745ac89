#include "fitted.h"

typedef mercer_svm_options Options;

#define ROWS(columns, ...)                                                                         \
    mercer_matrix_float64((double[]){__VA_ARGS__},                                                 \
                          sizeof((double[]){__VA_ARGS__}) / sizeof(double) / (columns), columns)
#define COLUMN(...) ROWS(1, __VA_ARGS__)

static Options options_for(mercer_svm_type type, double c) {
    Options options;
    mercer_svm_options_init(&options, sizeof options);
    options.type = type;
    options.c = c;
    options.tolerance = 1e-7;
    return options;
}

static mercer_status try_svm(Fixture *f, const char *expression, mercer_dataset data,
                             Options options, mercer_model **model) {
    mercer_kernel *kernel;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    mercer_status status = mercer_svm_fit(f->context, kernel, &data, &options, model);
    mercer_kernel_destroy(kernel);
    return status;
}

static mercer_model *svm(Fixture *f, const char *expression, mercer_dataset data, Options options) {
    mercer_model *model;
    assert_ok(f, try_svm(f, expression, data, options, &model));
    return keep(f, model);
}

static Matrix array(Fixture *f, const mercer_model *model, const char *name) {
    Matrix view;
    assert_ok(f, mercer_model_array(f->context, model, name, &view));
    return view;
}

static Matrix decide(Fixture *f, const mercer_model *model, Matrix x) {
    Matrix out = random_matrix(f, MERCER_FLOAT64, x.rows, array(f, model, "intercepts").columns);
    assert_ok(f, mercer_svm_decide(f->context, model, &x, &out));
    return out;
}

static Matrix probabilities(Fixture *f, const mercer_model *model, Matrix x) {
    Matrix out = random_matrix(f, MERCER_FLOAT64, x.rows, mercer_model_class_count(model));
    assert_ok(f, mercer_svm_probabilities(f->context, model, &x, &out));
    return out;
}

/* Classes 10, 20, ..., which the first column tells apart, though not perfectly. */
static mercer_dataset blobs(Fixture *f, int64_t rows, int64_t columns, int64_t classes) {
    mercer_dataset data = {.x = random_matrix(f, MERCER_FLOAT64, rows, columns),
                           .y = random_matrix(f, MERCER_FLOAT64, rows, 1)};
    for (int64_t i = 0; i < rows; i++) {
        matrix_set(data.y, i, 0, (double)(10 * (1 + i % classes)));
        matrix_set(data.x, i, 0, matrix_get(data.x, i, 0) + (double)(2 * (i % classes)));
    }
    return data;
}

static void xor_has_its_worked_values(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = ROWS(2, 1, 1, -1, -1, 1, -1, -1, 1), .y = COLUMN(-1, -1, 1, 1)};
    mercer_model *model = svm(f, "poly", data, options_for(MERCER_C_SVC, 1e6));
    assert_same(array(f, model, "coefficients"), COLUMN(-0.125, -0.125, 0.125, 0.125), 1e-7);
    assert_same(array(f, model, "intercepts"), COLUMN(0), 1e-7);
    assert_same(decide(f, model, ROWS(2, 0.5, 2)), COLUMN(-1), 1e-6);
    assert_same(predict(f, model, data.x), data.y, 0);
}

static void points_far_from_the_origin_keep_their_margin(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(4100, 4101, 4102, 4103), .y = COLUMN(0, 0, 1, 1)};
    Options options = options_for(MERCER_C_SVC, 10);
    options.tolerance = 1e-3;
    assert_same(decide(f, svm(f, "linear", data, options), data.x), COLUMN(-3, -1, 1, 3), 1e-3);
}

static void rows_of_weight_0_do_not_shift_the_support(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(-9, -8, 0, 1, 3, 4),
                           .y = COLUMN(0, 0, 0, 0, 1, 1),
                           .weights = (double[]){0, 0, 1, 1, 1, 1}};
    mercer_model *model = svm(f, "linear", data, options_for(MERCER_C_SVC, 10));
    assert_same(array(f, model, "support"), COLUMN(3, 4), 0);
    assert_same(decide(f, model, data.x), COLUMN(-11, -10, -2, -1, 1, 2), 1e-6);
}

static void a_badly_scaled_fit_ends_at_once(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {.x = COLUMN(0, 1e4, 2e4, 3e4), .y = COLUMN(0, 1, 0, 1)};
    Options options = options_for(MERCER_C_SVC, 1);
    options.tolerance = 1e-3;
    mercer_model *model = svm(f, "linear", data, options);
    assert_same(decide(f, model, data.x), COLUMN(-1, -1.0 / 3, 1.0 / 3, 1), 1e-3);
    assert_true(mercer_model_number(model, "steps") < 1e4);
}

static void probabilities_rise_with_the_decision(void **state) {
    Fixture *f = *state;
    Options options = options_for(MERCER_C_SVC, 1);
    options.probability = true;
    mercer_dataset data = {.x = COLUMN(0, 3), .y = COLUMN(0, 1)};
    assert_same(probabilities(f, svm(f, "linear", data, options), data.x),
                ROWS(2, 2.0 / 3, 1.0 / 3, 1.0 / 3, 2.0 / 3), 1e-6);

    data = blobs(f, 300, 2, 4);
    mercer_model *model = svm(f, "rbf", data, options);
    Matrix p = probabilities(f, model, data.x), labels = predict(f, model, data.x);
    double confidence = 0, accuracy = 0;
    for (int64_t i = 0; i < 300; i++) {
        double chosen = matrix_get(p, i, (int64_t)matrix_get(labels, i, 0) / 10 - 1), total = 0;
        for (int j = 0; j < 4; j++) {
            assert_true(matrix_get(p, i, j) <= chosen);
            total += matrix_get(p, i, j);
        }
        assert_close(total, 1, 1e-12);
        confidence += chosen / 300;
        accuracy += (matrix_get(labels, i, 0) == matrix_get(data.y, i, 0)) / 300.0;
    }
    assert_close(confidence, accuracy, 0.1);
}

/* Narrow rows are computed on demand, and wide ones from a kept K. */
static void each_pair_is_the_machine_of_its_two_classes(void **state) {
    Fixture *f = *state;
    for (int64_t columns = 2; columns <= 252; columns += 250) {
        mercer_dataset data = blobs(f, 400, columns, 5), two = data;
        Matrix weights = random_matrix(f, MERCER_FLOAT64, 400, 1);
        for (int i = 0; i < 400; i++)
            matrix_set(weights, i, 0, i % 5 == 1 || i % 5 == 3);
        two.weights = weights.data;
        Options options = options_for(columns == 2 ? MERCER_C_SVC : MERCER_NU_SVC, 3);
        assert_ok(f, mercer_context_set_threads(f->context, 3));
        assert_same(matrix_columns(decide(f, svm(f, "rbf(l=9)", data, options), data.x), 5, 1),
                    decide(f, svm(f, "rbf(l=9)", two, options), data.x), 1e-5);
    }
}

/* A nu machine is a C machine, with the C or the epsilon that it found. */
static void nu_machines_match_their_twins(void **state) {
    Fixture *f = *state;
    mercer_dataset data = blobs(f, 120, 2, 2);
    Options options = options_for(MERCER_NU_SVC, 1);
    mercer_model *model = svm(f, "rbf(l=1)", data, options);
    Matrix alpha = array(f, model, "coefficients");
    double c = 0;
    for (int64_t i = 0; i < alpha.rows; i++)
        c = fmax(c, fabs(matrix_get(alpha, i, 0)));
    assert_same(decide(f, model, data.x),
                decide(f, svm(f, "rbf(l=1)", data, options_for(MERCER_C_SVC, c)), data.x), 1e-5);

    data.y = random_matrix(f, MERCER_FLOAT64, 120, 1);
    model = svm(f, "rbf(l=1)", data, options_for(MERCER_NU_SVR, 2));
    Matrix fitted = predict(f, model, data.x), support = array(f, model, "support");
    options = options_for(MERCER_EPSILON_SVR, 2);
    options.epsilon = INFINITY;
    for (int64_t k = 0; k < support.rows; k++) {
        int64_t i = (int64_t)matrix_get(support, k, 0);
        options.epsilon =
            fmin(options.epsilon, fabs(matrix_get(fitted, i, 0) - matrix_get(data.y, i, 0)));
    }
    assert_in_range(support.rows, 60, 90);
    assert_same(fitted, predict(f, svm(f, "rbf(l=1)", data, options), data.x), 1e-5);
}

static void one_class_leaves_out_a_share_nu(void **state) {
    Fixture *f = *state;
    Options options = options_for(MERCER_ONE_CLASS, 1);
    options.nu = 0.2;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 500, 2);
    mercer_model *model = svm(f, "rbf", (mercer_dataset){.x = x}, options);
    Matrix inside = predict(f, model, x);
    int outside = 0;
    for (int i = 0; i < 500; i++)
        outside += matrix_get(inside, i, 0) == -1;
    assert_in_range(outside, 90, 100);
    assert_same(predict(f, model, ROWS(2, 0, 0, 9, 9)), COLUMN(1, -1), 0);
}

static void models_reopen_exactly_with_or_without_support(void **state) {
    Fixture *f = *state;
    mercer_dataset data = blobs(f, 60, 3, 3);
    for (int trial = 0; trial < 2; trial++) {
        Options options = options_for(trial ? MERCER_EPSILON_SVR : MERCER_C_SVC, 1);
        options.scale = MERCER_SCALE_STANDARD;
        options.epsilon = 100;
        mercer_model *model = svm(f, "rbf", data, options), *copy;
        size_t size;
        assert_ok(f, mercer_model_serialize(f->context, model, NULL, 0, &size));
        void *bytes = arena_allocate(f->context, &f->arena, 1, size);
        assert_ok(f, mercer_model_serialize(f->context, model, bytes, size, &size));
        assert_ok(f, mercer_model_deserialize(f->context, bytes, size, &copy));
        assert_true(same_bits(decide(f, keep(f, copy), data.x), decide(f, model, data.x)));
        assert_int_equal(mercer_model_number(copy, "support_vectors") == 0, trial);
    }
}

static bool stop_once_under_way(void *user, const char *stage, double fraction) {
    (void)stage;
    return fraction == 1 || ++*(int *)user < 2;
}

static void bad_problems_are_refused_and_long_ones_cancelled(void **state) {
    Fixture *f = *state;
    mercer_model *model;
    mercer_dataset data = blobs(f, 20000, 2, 1);
    Options options = options_for(MERCER_NU_SVC, 1);
    assert_fails(f, try_svm(f, "rbf", data, options, &model), MERCER_INVALID_ARGUMENT, "1 class");
    matrix_set(data.y, 0, 0, 5);
    assert_fails(f, try_svm(f, "rbf", data, options, &model), MERCER_INVALID_ARGUMENT,
                 "nu is infeasible");
    fill_normal(&f->draws, data.y);
    assert_fails(f, try_svm(f, "rbf", data, options, &model), MERCER_INVALID_ARGUMENT,
                 "continuous");
    int reports = 0;
    mercer_context_set_progress(f->context, stop_once_under_way, &reports);
    assert_fails(f, try_svm(f, "rbf(l=0.01)", blobs(f, 100000, 2, 6), options, &model),
                 MERCER_CANCELLED, "cancelled while optimising");
}

/* More rows than are searched at first, in three bands whose width the usual length misses. */
static void a_search_finds_narrow_bands_and_names_match_loosely(void **state) {
    Fixture *f = *state;
    mercer_dataset data = {random_matrix(f, MERCER_FLOAT64, 3100, 1),
                           random_matrix(f, MERCER_FLOAT64, 3100, 1)};
    for (int64_t i = 0; i < data.x.rows; i++) {
        matrix_set(data.x, i, 0, 1e6 * ((double)(i % 12) + 0.7 * draw_uniform(&f->draws)));
        matrix_set(data.y, i, 0, (double)(i % 3));
    }
    Options options = options_for(MERCER_C_SVC, NAN);
    options.tolerance = NAN;
    options.probability = true;
    options.class_names = (mercer_classes){(const char *[]){"low", "Mid band", "7"}, 3};
    mercer_model *model = svm(f, "rbf", data, options);
    assert_true(mercer_model_number(model, "validation_accuracy") > 0.999);

    Matrix x = COLUMN(0.3e6, 4.3e6, 8.3e6, 9.3e6), y = COLUMN(3, 2, 1, 0);
    mercer_classes given = {(const char *[]){"high", "7.0", " mid  BAND", "low"}, 4};
    int64_t unseen;
    mercer_scores scores;
    assert_ok(f, mercer_model_match_classes(f->context, model, &y, &given, &y, &unseen));
    assert_ok(f, mercer_model_score(f->context, model, &x, &y, &scores));
    assert_int_equal(unseen, 1);
    assert_close(scores.accuracy, 0.75, 0);
    assert_true(isnan(scores.rmse));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(xor_has_its_worked_values),
                                       TEST(points_far_from_the_origin_keep_their_margin),
                                       TEST(rows_of_weight_0_do_not_shift_the_support),
                                       TEST(a_badly_scaled_fit_ends_at_once),
                                       TEST(probabilities_rise_with_the_decision),
                                       TEST(each_pair_is_the_machine_of_its_two_classes),
                                       TEST(nu_machines_match_their_twins),
                                       TEST(a_search_finds_narrow_bands_and_names_match_loosely),
                                       TEST(one_class_leaves_out_a_share_nu),
                                       TEST(models_reopen_exactly_with_or_without_support),
                                       TEST(bad_problems_are_refused_and_long_ones_cancelled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
