#include "model/fitted.h"
#include "model/model.h"

static Bytes serialize(Fixture *f, const mercer_model *model) {
    size_t size = 0;
    assert_ok(f, mercer_model_serialize(f->context, model, NULL, 0, &size));
    void *buffer = arena_allocate(f->context, &f->arena, (int64_t)size, 1);
    assert_fails(f, mercer_model_serialize(f->context, model, buffer, size - 1, &size),
                 MERCER_INVALID_ARGUMENT, "capacity is");
    assert_ok(f, mercer_model_serialize(f->context, model, buffer, size, &size));
    return (Bytes){buffer, size};
}

static void assert_same_bytes(Bytes a, Bytes b) {
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.data, b.data, a.size);
}

static void assert_round_trip(Fixture *f, const char *expression, mercer_dataset data) {
    const mercer_model *model = fit(f, expression, data);
    Bytes bytes = serialize(f, model);
    assert_same_bytes(serialize(f, fit(f, expression, data)), bytes);
    assert_ok(f, mercer_model_save(f->context, model, "model"));
    assert_same_bytes(read_file(f, "model"), bytes);
    mercer_model *copies[2];
    assert_ok(f, mercer_model_load(f->context, "model", &copies[0]));
    assert_ok(f, mercer_model_deserialize(f->context, bytes.data, bytes.size, &copies[1]));
    Matrix x = random_matrix(f, MERCER_FLOAT64, 9, data.x.columns);
    for (int i = 0; i < 2; i++) {
        assert_same_bytes(serialize(f, keep(f, copies[i])), bytes);
        assert_string_equal(mercer_model_report(copies[i]), mercer_model_report(model));
        assert_true(same_bits(predict(f, copies[i], x), predict(f, model, x)));
    }
}

static void saving_and_loading_is_exact(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 20);
    assert_round_trip(f, "matern52", data);
    assert_round_trip(f, "trend: 0.3 * rbf[age,depth](ard) + periodic[1] * rq + poly", data);
    assert_round_trip(f, "sigmoid(gamma=2, coef0=-1)", data);
    assert_round_trip(f, "rbf(gamma=0.1)",
                      (mercer_dataset){.x = random_matrix(f, MERCER_FLOAT32, 20, 2000), data.y});
    const double gram[] = {2, 1, 0, 1, 2, 1, 0, 1, 2};
    assert_round_trip(f, "precomputed",
                      (mercer_dataset){.x = mercer_matrix_float64(gram, 3, 3),
                                       .y = matrix_block(data.y, 0, 0, 3, 1),
                                       .weights = (const double[]){0, 0, 1}});
}

static void the_locale_does_not_change_the_file(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 20);
    const char *expression = "0.5 * rbf + sigmoid(gamma=2.5, coef0=-1)";
    Bytes bytes = serialize(f, fit(f, expression, data));
    use_decimal_comma();
    assert_same_bytes(serialize(f, fit(f, expression, data)), bytes);
    assert_round_trip(f, expression, data);
}

static void assert_refused(Fixture *f, Bytes bytes, const char *words) {
    mercer_model *model = NULL;
    assert_fails(f, mercer_model_deserialize(f->context, bytes.data, bytes.size, &model),
                 MERCER_BAD_FILE, words);
    assert_null(model);
}

static void every_flipped_bit_and_cut_is_refused(void **state) {
    Fixture *f = *state;
    Bytes bytes = serialize(f, fit(f, "rbf", named_data(f, 3)));
    for (size_t i = 0; i < bytes.size; i++) {
        assert_refused(f, (Bytes){bytes.data, i}, "cannot load the model: ");
        unsigned char *byte = (unsigned char *)bytes.data + i;
        for (unsigned bit = 1; bit < 256; bit *= 2) {
            *byte ^= (unsigned char)bit;
            assert_refused(f, bytes, "cannot load the model: ");
            *byte ^= (unsigned char)bit;
        }
    }
}

/* Changes one entry, or removes it, in a file whose checksum is right. */
static void assert_entry_refused(Fixture *f, const char *key, const char *json, const char *words) {
    mercer_model *model = fit(f, "rbf", named_data(f, 4));
    if (json)
        assert_ok(
            f, state_set(f->context, &model->state, key, json_loads(json, JSON_DECODE_ANY, NULL)));
    else
        json_object_del(model->state.metadata, key);
    assert_refused(f, serialize(f, model), words);
}

static void crafted_metadata_is_refused(void **state) {
    Fixture *f = *state;
    const char *const keys[] = {"model", "rows", "columns", "targets", "notes", "kernel", NULL};
    const char *const values[] = {"0", "-1", "2.5", "[7]", "null", NULL};
    for (const char *const *key = keys; *key; key++)
        for (size_t i = 0; i < sizeof values / sizeof *values; i++)
            assert_entry_refused(f, *key, values[i], *key);
    assert_entry_refused(f, "model", "\"forest\"", "'forest', is unknown");
    assert_entry_refused(f, "columns", "1000000000000", "'columns'");
    assert_entry_refused(f, "targets", "9223372036854775807", "'targets'");
    assert_entry_refused(f, "columns", "4", "not a list of 4 names");
    assert_entry_refused(f, "target_names", "[\"a\", 1]", "not a list of 2 names");
    const char *const kernels[] = {
        "\"rbf(\"", "\"rbf\"", "\"linear[3]\"", "\"rbf(l=[1, 2])\"", "\"linear[height]\"", NULL};
    for (const char *const *kernel = kernels; *kernel; kernel++)
        assert_entry_refused(f, "kernel", *kernel, "kernel is invalid");
    assert_entry_refused(f, "kernel", "\"precomputed\"", "");
}

static void crafted_arrays_are_refused(void **state) {
    Fixture *f = *state;
    mercer_model *model = fit(f, "rbf", named_data(f, 4));
    for (int i = 0; i < model->state.array_count; i++) {
        NamedArray *array = &model->state.arrays[i];
        const NamedArray whole = *array;
        array->name = "other";
        assert_refused(f, serialize(f, model), whole.name);
        *array = whole;
        array->values.rows--;
        assert_refused(f, serialize(f, model), "but must be");
        *array = whole;
        matrix_set(whole.values, 0, 0, NAN);
        assert_refused(f, serialize(f, model), "contains NaN");
        matrix_set(whole.values, 0, 0, 1);
    }
}

static void loading_names_the_file_and_the_cause(void **state) {
    Fixture *f = *state;
    mercer_model *model = NULL;
    write_text("data.csv", "depth,yield\n1,2\n");
    assert_fails(f, mercer_model_load(f->context, "data.csv", &model), MERCER_BAD_FILE,
                 "cannot load 'data.csv': it is not a Mercer model file");
    assert_fails(f, mercer_model_load(f->context, "missing", &model), MERCER_IO_ERROR,
                 "cannot load 'missing': No such file");
    assert_fails(f, mercer_model_load(f->context, ".", &model), MERCER_IO_ERROR, "Is a directory");
    mercer_dataset wide = {.x = random_matrix(f, MERCER_FLOAT64, 10, 2000),
                           .y = random_matrix(f, MERCER_FLOAT64, 10, 1)};
    assert_ok(f, mercer_model_save(f->context, fit(f, "rbf(l=50)", wide), "model"));
    mercer_context_set_memory(f->context, 100000);
    assert_fails(f, mercer_model_load(f->context, "model", &model), MERCER_OUT_OF_MEMORY,
                 "the model needs 160 kB");
    assert_null(model);
}

static bool save_runs_out_of_room(Fixture *f) {
    return limit_file_size(500) && mercer_model_save(f->context, fit(f, "rbf", named_data(f, 50)),
                                                     "model") == MERCER_IO_ERROR;
}

static void a_failed_save_leaves_the_old_file(void **state) {
    write_text("model", "old");
    assert_true(succeeds_in_child(save_runs_out_of_room, *state));
    assert_file_holds(*state, "model", "old");
}

static bool first_column_product(void *user, const Matrix *x, const Matrix *y, const Matrix *out) {
    (void)user;
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < y->rows; j++)
            matrix_set(*out, i, j, matrix_get(*x, i, 0) * matrix_get(*y, j, 0));
    return true;
}

static void a_callback_cannot_be_saved(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 5);
    mercer_kernel *kernel = NULL;
    mercer_model *model = NULL;
    size_t size = 0;
    assert_ok(f, mercer_kernel_from_callback(f->context, first_column_product, NULL, &kernel));
    assert_ok(f, mercer_kernel_ridge_fit(f->context, kernel, &data, NULL, &model));
    mercer_kernel_destroy(kernel);
    assert_fails(f, mercer_model_save(f->context, keep(f, model), "model"), MERCER_INVALID_ARGUMENT,
                 "callback");
    assert_fails(f, mercer_model_serialize(f->context, model, NULL, 0, &size),
                 MERCER_INVALID_ARGUMENT, "callback");
    assert_int_equal(access("model", F_OK), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(saving_and_loading_is_exact),
        SCRATCH_TEST(the_locale_does_not_change_the_file),
        SCRATCH_TEST(every_flipped_bit_and_cut_is_refused),
        SCRATCH_TEST(crafted_metadata_is_refused),
        SCRATCH_TEST(crafted_arrays_are_refused),
        SCRATCH_TEST(loading_names_the_file_and_the_cause),
        SCRATCH_TEST(a_failed_save_leaves_the_old_file),
        SCRATCH_TEST(a_callback_cannot_be_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
