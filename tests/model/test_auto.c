/* The encoding and the automatic fit, from C. */
#include "model/fitted.h"
#include "model/model.h"

enum {
    ROWS = 90
};

static const char *const NAMES[] = {"size", "colour", "one"};
static const char *const COLOURS[] = {"red", "Blue", " RED ", "green"};
static const double EFFECTS[] = {0, 3, 0, -2};

/* A skewed number with gaps, a text and a constant. */
static mercer_dataset mixed_data(Fixture *f) {
    static const mercer_levels levels[3] = {[1] = {.names = COLOURS, .count = 4}};
    Matrix x = random_matrix(f, MERCER_FLOAT64, ROWS, 3);
    Matrix y = random_matrix(f, MERCER_FLOAT64, ROWS, 1);
    for (int64_t i = 0; i < ROWS; i++) {
        double z = i % 15 == 7 ? 0 : matrix_get(x, i, 0);
        matrix_set(x, i, 0, i % 15 == 7 ? NAN : exp(2 * z));
        matrix_set(x, i, 1, (double)(i % 4));
        matrix_set(x, i, 2, 1);
        matrix_set(y, i, 0, z + EFFECTS[i % 4] + 0.01 * matrix_get(y, i, 0));
    }
    return (mercer_dataset){x, y, .column_names = NAMES, .levels = levels};
}

static mercer_model *fit_automatically(Fixture *f, const mercer_dataset *data) {
    mercer_model *model = NULL;
    assert_ok(f, mercer_auto_fit(f->context, NULL, data, NULL, &model));
    return keep(f, model);
}

static Matrix matched(Fixture *f, const mercer_model *model, const mercer_dataset *data,
                      mercer_mismatch *mismatch) {
    Matrix x = random_matrix(f, MERCER_FLOAT64, data->x.rows, 3);
    assert_ok(f, mercer_model_match(f->context, model, &data->x, data->levels, &x, mismatch));
    return x;
}

static void a_mixed_table_is_fitted_and_saved(void **state) {
    Fixture *f = *state;
    mercer_dataset data = mixed_data(f);
    mercer_model *model = fit_automatically(f, &data), *loaded = NULL;
    assert_int_equal(mercer_model_column_count(model), 3);
    assert_false(mercer_model_reads_column(model, 2));
    assert_non_null(strstr(mercer_model_report(model), "asinh"));

    const char *const texts[] = {"BLUE", "pink"};
    mercer_levels levels[3] = {[1] = {.names = texts, .count = 2}};
    const double rows[] = {exp(1), 0, NAN, NAN, 1, 1, 1e300, 0, 1};
    mercer_mismatch mismatch;
    Matrix x =
        matched(f, model, &(mercer_dataset){mercer_matrix_float64(rows, 3, 3), .levels = levels},
                &mismatch);
    assert_true(mismatch.missing == 1 && mismatch.unseen_levels == 1 && mismatch.wild_values == 1);
    Matrix means = predict(f, model, x), std = random_matrix(f, MERCER_FLOAT64, 3, 1);
    assert_close(matrix_get(means, 0, 0), 3.5, 0.05);
    assert_close(matrix_get(means, 2, 0), 3, 0.5);
    assert_ok(f, mercer_model_predict_error_bars(f->context, model, &x, 0,
                                                 &(mercer_error_bars){.std_y = std}));
    assert_true(matrix_get(std, 0, 0) < 0.1 && matrix_get(std, 2, 0) > 1);

    size_t size = 0;
    assert_ok(f, mercer_model_serialize(f->context, model, NULL, 0, &size));
    char *bytes = arena_allocate(f->context, &f->arena, (int64_t)size, 1);
    assert_ok(f, mercer_model_serialize(f->context, model, bytes, size, &size));
    assert_ok(f, mercer_model_deserialize(f->context, bytes, size, &loaded));
    assert_true(same_bits(predict(f, keep(f, loaded), x), means));
    Matrix again = random_matrix(f, MERCER_FLOAT64, 3, 1);
    assert_ok(f, mercer_model_predict_error_bars(f->context, loaded, &x, 0,
                                                 &(mercer_error_bars){.std_y = again}));
    assert_true(same_bits(again, std));
}

static void added_rows_are_encoded_too(void **state) {
    Fixture *f = *state;
    mercer_dataset data = mixed_data(f);
    mercer_model *model = fit_automatically(f, &data), *larger = NULL;
    mercer_mismatch mismatch;
    Matrix x = matrix_rows(matched(f, model, &data, &mismatch), 0, 1);
    matrix_set(x, 0, 0, 1.234);
    double before = matrix_get(predict(f, model, x), 0, 0), y = before + 1, weight = 1e9;
    mercer_dataset row = {x, mercer_matrix_float64(&y, 1, 1), .weights = &weight};
    assert_ok(f, mercer_gp_add_rows(f->context, model, &row, NULL, &larger));
    assert_close(matrix_get(predict(f, keep(f, larger), x), 0, 0), y, 0.01);
}

static void a_damaged_encoding_is_refused(void **state) {
    Fixture *f = *state;
    mercer_dataset data = mixed_data(f);
    mercer_model *model = fit_automatically(f, &data), *loaded = NULL;
    Matrix features = *state_find_array(&model->state, "encoding");
    char bytes[1 << 17];
    size_t size = 0;
    for (int64_t field = 0; field < 2; field++) {
        double *entry = matrix_address(features, features.rows - 1, field), right = *entry;
        *entry = 3;
        assert_ok(f, mercer_model_serialize(f->context, model, bytes, sizeof bytes, &size));
        assert_fails(f, mercer_model_deserialize(f->context, bytes, size, &loaded), MERCER_BAD_FILE,
                     "'encoding' does not fit");
        *entry = right;
    }
}

static void bad_tables_are_refused(void **state) {
    Fixture *f = *state;
    mercer_dataset data = mixed_data(f);
    mercer_model *model = NULL;
    mercer_kernel *kernel = NULL;
    assert_ok(f, mercer_kernel_parse(f->context, "rbf", &kernel));
    assert_fails(f, mercer_gp_fit(f->context, kernel, &data, NULL, &model), MERCER_INVALID_ARGUMENT,
                 "mercer_encoding_create");
    mercer_kernel_destroy(kernel);
    mercer_context_set_memory(f->context, 20000);
    assert_fails(f, mercer_auto_fit(f->context, NULL, &data, NULL, &model), MERCER_OUT_OF_MEMORY,
                 "too many for the automatic fit");
    matrix_set(data.x, 5, 1, 4);
    assert_fails(f, mercer_auto_fit(f->context, NULL, &data, NULL, &model), MERCER_INVALID_ARGUMENT,
                 "'colour' has 4 levels, but row 5");
}

typedef struct Watch {
    int calls_left;
    double last;
} Watch;

static bool watch(void *user, const char *stage, double fraction) {
    Watch *w = user;
    (void)stage;
    assert_true(fraction >= w->last || fraction == 0);
    w->last = fraction;
    return w->calls_left-- > 0;
}

static void it_can_be_cancelled_at_any_point(void **state) {
    Fixture *f = *state;
    mercer_dataset data = mixed_data(f);
    mercer_model *model = NULL;
    int calls = 0;
    for (; !model; calls++) {
        Watch w = {calls, 0};
        mercer_context_set_progress(f->context, watch, &w);
        mercer_status status = mercer_auto_fit(f->context, NULL, &data, NULL, &model);
        assert_int_equal(status, model ? MERCER_OK : MERCER_CANCELLED);
    }
    keep(f, model);
    assert_true(calls > 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_mixed_table_is_fitted_and_saved), TEST(added_rows_are_encoded_too),
        TEST(a_damaged_encoding_is_refused), TEST(bad_tables_are_refused),
        TEST(it_can_be_cancelled_at_any_point)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
