#include "support.h"

enum {
    LAYOUT_COUNT = 8
};

/* Each precision as row-major, column-major, a block of a larger matrix, and with rows reversed. */
static Matrix random_view(Fixture *f, int layout, int64_t rows, int64_t columns) {
    Precision precision = layout % 2 ? MERCER_FLOAT32 : MERCER_FLOAT64;
    if (layout / 2 == 1)
        return matrix_transposed(random_matrix(f, precision, columns, rows));
    if (layout / 2 == 2)
        return matrix_block(random_matrix(f, precision, rows + 1, columns + 3), 1, 2, rows,
                            columns);
    Matrix a = random_matrix(f, precision, rows, columns);
    if (layout / 2 == 3) {
        a.data = matrix_address(a, rows - 1, 0);
        a.row_stride = -a.row_stride;
    }
    return a;
}

static void assert_copies(Matrix source, Matrix destination) {
    matrix_copy(source, destination);
    for (int64_t i = 0; i < source.rows; i++)
        for (int64_t j = 0; j < source.columns; j++) {
            double value = matrix_get(source, i, j);
            assert_close(matrix_get(destination, i, j),
                         destination.precision == MERCER_FLOAT32 ? (float)value : value, 0);
        }
}

static void copies_between_all_layouts(void **state) {
    Fixture *f = *state;
    const int64_t shapes[][2] = {{1, 1}, {1, 70}, {70, 1}, {3, 129}, {65, 66}};
    for (int s = 0; s < 5; s++)
        for (int pair = 0; pair < LAYOUT_COUNT * LAYOUT_COUNT; pair++) {
            Matrix source = random_view(f, pair / LAYOUT_COUNT, shapes[s][0], shapes[s][1]);
            assert_copies(source, random_view(f, pair % LAYOUT_COUNT, shapes[s][0], shapes[s][1]));
        }
}

static void finds_a_nonfinite_entry_anywhere(void **state) {
    Fixture *f = *state;
    for (int layout = 0; layout < LAYOUT_COUNT; layout++) {
        Matrix a = random_view(f, layout, 5, 19);
        for (int64_t k = 0; k < a.rows * a.columns; k++) {
            int64_t i = -1;
            int64_t j = -1;
            assert_false(matrix_find_nonfinite(a, &i, &j));
            matrix_set(a, k / a.columns, k % a.columns, k % 2 ? NAN : -INFINITY);
            assert_true(matrix_find_nonfinite(a, &i, &j));
            assert_int_equal(i * a.columns + j, k);
            matrix_set(a, i, j, 3e38);
        }
    }
}

static void assert_bad_input(Fixture *f, Matrix a, const char *words) {
    assert_fails(f, matrix_check_input(f->context, "x", &a), MERCER_INVALID_ARGUMENT, words);
}

static void arguments_are_checked(void **state) {
    Fixture *f = *state;
    double values[] = {1, 2, 3, NAN};
    assert_bad_input(f, mercer_matrix_float64(values, 2, 2), "x contains NaN at row 1, column 1");
    assert_bad_input(f, mercer_matrix_float64(values, -1, 2), "x is -1 x 2");
    assert_bad_input(f, mercer_matrix_float64(values, INT64_MAX, INT64_MAX), "2^40");
    assert_bad_input(f, mercer_matrix_float64(NULL, 2, 2), "x has no data");
    assert_bad_input(f, (Matrix){values, 1, 1, 1, 1, (Precision)7}, "precision 7");
    Matrix repeated = {values, 5, 2, 0, 1, MERCER_FLOAT64};
    assert_ok(f, matrix_check_input(f->context, "x", &repeated));
    assert_fails(f, matrix_check_output(f->context, "out", &repeated, 5, 2),
                 MERCER_INVALID_ARGUMENT, "out has a stride of 0");
    assert_fails(f, matrix_check_output(f->context, "out", &repeated, 5, 3),
                 MERCER_INVALID_ARGUMENT, "out is 5 x 2, but must be 5 x 3");
}

static void a_size_that_wraps_around_is_not_allocated(void **state) {
    Fixture *f = *state;
    Matrix a;
    assert_fails(f, matrix_allocate(f->context, &f->arena, MERCER_FLOAT64, 1, (int64_t)1 << 61, &a),
                 MERCER_OUT_OF_MEMORY, "18.4 EB");
}

static void weighted_moments_match_two_passes(void **state) {
    enum {
        ROWS = 40,
        COLUMNS = 70
    };
    Fixture *f = *state;
    Matrix a = random_matrix(f, MERCER_FLOAT64, ROWS, COLUMNS);
    double weights[ROWS];
    long double total = 0;
    for (int i = 0; i < ROWS; i++)
        total += weights[i] = i % 3 ? draw_uniform(&f->draws) : 0;
    double means[COLUMNS];
    double deviations[COLUMNS];
    matrix_column_moments(a, weights, means, deviations);
    for (int j = 0; j < COLUMNS; j++) {
        long double mean = 0;
        long double variance = 0;
        for (int i = 0; i < ROWS; i++)
            mean += weights[i] / total * matrix_get(a, i, j);
        for (int i = 0; i < ROWS; i++)
            variance += weights[i] / total * powl(matrix_get(a, i, j) - mean, 2);
        assert_close(means[j], (double)mean, 1e-14);
        assert_close(deviations[j], (double)sqrtl(variance), 1e-14);
    }
}

static void moments_hold_at_any_offset_and_scale(void **state) {
    (void)state;
    const double values[] = {1e15 + 1, 1e-200, 1e200, 0.1, 1e15 + 3, 3e-200, 3e200, 0.1};
    const double expected_means[] = {1e15 + 2, 2e-200, 2e200, 0.1};
    const double expected_deviations[] = {1, 1e-200, 1e200, 0};
    double means[4];
    double deviations[4];
    matrix_column_moments(mercer_matrix_float64(values, 2, 4), NULL, means, deviations);
    for (int j = 0; j < 4; j++) {
        assert_close(means[j], expected_means[j], 1e-15 * expected_deviations[j]);
        assert_close(deviations[j], expected_deviations[j], 1e-15 * expected_deviations[j]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(copies_between_all_layouts),
        TEST(finds_a_nonfinite_entry_anywhere),
        TEST(arguments_are_checked),
        TEST(a_size_that_wraps_around_is_not_allocated),
        TEST(weighted_moments_match_two_passes),
        TEST(moments_hold_at_any_offset_and_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
