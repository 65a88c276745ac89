#include "base/scratch.h"

#include <mercer/libsvm.h>

/* f(x) = exp(-|x - e1|^2) - exp(-|x - e2|^2) - 0.25 is positive for the class 4. */
static const char MODEL[] = "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\n"
                            "rho 0.25\nlabel 4 -3\nprobA -2\nprobB 0.5\nnr_sv 1 1\nSV\n"
                            "1 1:1 \n-1 2:1 \n";

static mercer_libsvm_data *read_data(Fixture *f, const char *text) {
    mercer_libsvm_data *data = NULL;
    write_text("data", text);
    assert_ok(f, mercer_libsvm_data_read(f->context, "data", &data));
    return data;
}

static mercer_libsvm_model *read_model(Fixture *f, const char *text) {
    mercer_libsvm_model *model = NULL;
    write_text("model", text);
    assert_ok(f, mercer_libsvm_model_read(f->context, "model", &model));
    return model;
}

static mercer_output *open_output(Fixture *f) {
    mercer_output *output = NULL;
    assert_ok(f, mercer_output_open(f->context, "out", &output));
    return output;
}

static void assert_output(Fixture *f, mercer_output *output, const char *text) {
    assert_ok(f, mercer_output_commit(f->context, output));
    mercer_output_destroy(output);
    assert_file_holds(f, "out", text);
}

static void indices_beyond_the_model_count_in_the_distance(void **state) {
    Fixture *f = *state;
    mercer_libsvm_model *model = read_model(f, MODEL);
    mercer_libsvm_data *data = read_data(f, "4 1:1\n4 0:1 1:1 9:1\n");
    Matrix x = mercer_libsvm_dataset(data).x;
    double out[2][3] = {0};
    Matrix view = mercer_matrix_float64(*out, 2, 3);
    assert_ok(f, mercer_libsvm_predict(f->context, model, &x, &view));
    for (int i = 0; i < 2; i++) {
        double decision = exp(-2.0 * i) * (1 - exp(-2)) - 0.25;
        assert_close(out[i][0], i ? -3 : 4, 0);
        assert_close(out[i][1], 1 / (1 + exp(0.5 - 2 * decision)), 1e-12);
    }
    mercer_libsvm_data_destroy(data);
    mercer_libsvm_model_destroy(model);
}

static void a_model_comes_back_as_it_was(void **state) {
    Fixture *f = *state;
    mercer_model *model = NULL;
    write_text("model", MODEL);
    assert_ok(f, mercer_model_load(f->context, "model", &model));
    mercer_output *output = open_output(f);
    assert_ok(f, mercer_libsvm_export(f->context, model, output));
    assert_output(f, output, MODEL);
    mercer_model_destroy(model);
}

static void every_cut_of_a_model_is_refused(void **state) {
    Fixture *f = *state;
    char text[sizeof MODEL];
    for (int size = 0; size < (int)strlen(MODEL); size++) {
        mercer_libsvm_model *model = NULL;
        (void)snprintf(text, sizeof text, "%.*s", size, MODEL);
        write_text("model", text);
        assert_fails(f, mercer_libsvm_model_read(f->context, "model", &model), MERCER_BAD_FILE,
                     "cut short");
    }
}

static void a_table_takes_the_indices_it_is_given(void **state) {
    Fixture *f = *state;
    mercer_table *table = NULL;
    write_text("data", "1 0:9 2:5 7:9\n-1\n2 1:4 3:0\n");
    assert_ok(f, mercer_table_open(f->context, "data", NULL, &table));
    assert_true(mercer_table_is_libsvm(table));
    assert_int_equal(mercer_table_column_count(table), 9);
    int64_t outside = 0;
    assert_ok(f, mercer_table_set_indices(f->context, table, 1, 2, &outside));
    assert_int_equal(outside, 2);
    const int64_t columns[] = {0, 1, 2};
    mercer_table_request request = {.inputs = {columns, 2}, .targets = {columns + 2, 1}};
    mercer_table_rows rows;
    assert_ok(f, mercer_table_read(f->context, table, &request, &rows));
    const double expected[3][3] = {{0, 5, 1}, {0, 0, -1}, {4, 0, 2}};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            assert_close(matrix_get(j < 2 ? rows.inputs : rows.targets, i, j % 2), expected[i][j],
                         0);
    mercer_table_destroy(table);
}

/* The points nearest to 0 are -1 and 1, so the widest margin gives f(x) = x. */
static void every_fold_separates_points_on_a_line(void **state) {
    Fixture *f = *state;
    const char *const texts[] = {"-1 1:-1\n1 1:1\n-1 1:-2\n1 1:2\n-1 1:-1.5\n1 1:1.5\n",
                                 "-1 0:2 1:-1 2:1 3:2 4:-2\n1 0:1 1:1 2:-1 3:-2 4:2\n"
                                 "-1 0:3 1:-2 2:2 3:4 4:-4\n1 0:4 1:2 2:-2 3:-4 4:4\n"};
    for (int precomputed = 0; precomputed < 2; precomputed++) {
        mercer_libsvm_data *file = read_data(f, texts[precomputed]);
        mercer_dataset data = mercer_libsvm_dataset(file);
        mercer_libsvm_kernel kernel = {precomputed ? MERCER_LIBSVM_PRECOMPUTED
                                                   : MERCER_LIBSVM_LINEAR};
        mercer_libsvm_model *model = NULL;
        assert_ok(f, mercer_libsvm_train(f->context, &data, &kernel, NULL, &model));
        mercer_libsvm_summary summary = mercer_libsvm_model_summary(model);
        assert_close(summary.labels[0], 1, 0);
        assert_close(summary.machines->objective, -0.5, 1e-3);
        Matrix out = mercer_matrix_float64((double[6]){0}, data.y.rows, 1);
        mercer_libsvm_scores scores;
        assert_ok(f, mercer_libsvm_validate(f->context, &data, &kernel, NULL, 2, &out));
        assert_ok(f, mercer_libsvm_score(f->context, &out, &data.y, &scores));
        assert_int_equal(scores.correct, data.y.rows);
        mercer_libsvm_model_destroy(model);
        mercer_libsvm_data_destroy(file);
    }
}

static void restored_ranges_fill_in_absent_features(void **state) {
    Fixture *f = *state;
    mercer_libsvm_data *data = read_data(f, "5 1:1 2:7\n0 3:3\n");
    mercer_libsvm_ranges *ranges = NULL;
    write_text("ranges", "y\n0 1\n0 10\nx\n-1 1\n1 0 4\n3 -3 3\n5 -3 1\n");
    assert_ok(f, mercer_libsvm_ranges_find(f->context, data, (mercer_libsvm_limits){0, 1}, NULL,
                                           &ranges));
    assert_ok(f, mercer_libsvm_ranges_restore(f->context, "ranges", ranges));
    mercer_libsvm_scaled scaled;
    mercer_output *output = open_output(f);
    assert_ok(f, mercer_libsvm_scale(f->context, ranges, data, output, &scaled));
    assert_output(f, output, "0.5 1:-0.5 5:0.5 \n0 1:-1 3:1 5:0.5 \n");
    assert_true(scaled.unranged == 1 && scaled.first_unranged == 2);
    mercer_libsvm_ranges_destroy(ranges);
    mercer_libsvm_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(indices_beyond_the_model_count_in_the_distance),
                                       SCRATCH_TEST(a_model_comes_back_as_it_was),
                                       SCRATCH_TEST(every_cut_of_a_model_is_refused),
                                       SCRATCH_TEST(a_table_takes_the_indices_it_is_given),
                                       SCRATCH_TEST(every_fold_separates_points_on_a_line),
                                       SCRATCH_TEST(restored_ranges_fill_in_absent_features)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
