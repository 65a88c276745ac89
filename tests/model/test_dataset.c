#include "model/fitted.h"
#include "model/model.h"

static void assert_refused(Fixture *f, mercer_dataset data, const char *words) {
    assert_fails(f, dataset_check(f->context, &data), MERCER_INVALID_ARGUMENT, words);
}

static void shapes_and_values_are_checked(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 4);
    assert_ok(f, dataset_check(f->context, &data));
    assert_fails(f, dataset_check(f->context, NULL), MERCER_INVALID_ARGUMENT, "data is NULL");
    assert_refused(f, named_data(f, 0), "x has no rows");
    assert_refused(f, (mercer_dataset){.x = data.x, .y = matrix_rows(data.y, 0, 3)},
                   "x has 4 rows, but y has 3");
    assert_refused(f, (mercer_dataset){.x = matrix_columns(data.x, 0, 0), .y = data.y},
                   "x has no columns");
    assert_refused(f, (mercer_dataset){.x = data.x, .y = matrix_columns(data.y, 0, 0)},
                   "y has no columns");
    matrix_set(data.y, 2, 1, NAN);
    assert_refused(f, data, "y contains NaN at row 2, column 1");
}

static void weights_are_checked(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 3);
    double weights[3] = {0};
    data.weights = weights;
    assert_refused(f, data, "weights are all zero");
    weights[1] = 1e-300;
    assert_ok(f, dataset_check(f->context, &data));
    weights[2] = -0.5;
    assert_refused(f, data, "row 2 (counting from 0) is -0.5");
    weights[1] = NAN;
    assert_refused(f, data, "row 1 (counting from 0) is nan");
    weights[0] = INFINITY;
    assert_refused(f, data, "row 0 (counting from 0) is inf");
}

static void names_are_checked(void **state) {
    Fixture *f = *state;
    mercer_dataset data = named_data(f, 3);
    data.target_names = (const char *const[]){"y", "\xb5m"};
    assert_refused(f, data, "target_names[1] is not valid UTF-8");
    data.column_names = (const char *const[]){"a", "", NULL};
    assert_refused(f, data, "column_names[2] is NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(shapes_and_values_are_checked),
        SCRATCH_TEST(weights_are_checked),
        SCRATCH_TEST(names_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
