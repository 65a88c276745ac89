#include "base/groups.h"
#include "base/state.h"
#include "sparse_support.h"

static void assert_same_entries(Fixture *f, Matrix sparse, Matrix dense) {
    assert_true(matrix_is_sparse(sparse));
    assert_int_equal(sparse.rows, dense.rows);
    assert_int_equal(sparse.columns, dense.columns);
    Matrix copy = random_matrix(f, MERCER_FLOAT64, dense.rows, dense.columns);
    matrix_copy(sparse, copy);
    for (int64_t i = 0; i < dense.rows; i++) {
        for (int64_t j = 0; j < dense.columns; j++) {
            assert_close(matrix_get(sparse, i, j), matrix_get(dense, i, j), 0);
            assert_close(matrix_get(copy, i, j), matrix_get(dense, i, j), 0);
        }
    }
}

static Matrix thinned(Matrix a) {
    a = matrix_block(a, 2, 3, 5, 4);
    a.row_stride *= 3;
    a.column_stride *= 2;
    return matrix_block(a, 1, 1, 4, 3);
}

static void blocks_and_selections_match_dense_ones(void **state) {
    Fixture *f = *state;
    Matrix dense = mostly_zeros(f, 20, 12, 0.4);
    Matrix sparse = as_sparse(f, dense, 1);
    assert_same_entries(f, sparse, dense);
    assert_same_entries(f, matrix_block(sparse, 3, 2, 9, 5), matrix_block(dense, 3, 2, 9, 5));
    assert_same_entries(f, thinned(sparse), thinned(dense));
    Selection choices[] = {{(int64_t[]){7, 0, 7, 11}, 4}, {(int64_t[]){1, 4, 5}, 3}, select_all(6)};
    for (int k = 0; k < 9; k++) {
        Matrix a, b;
        assert_ok(f,
                  matrix_gather(f->context, &f->arena, sparse, choices[k / 3], choices[k % 3], &a));
        assert_ok(f,
                  matrix_gather(f->context, &f->arena, dense, choices[k / 3], choices[k % 3], &b));
        assert_same_entries(f, a, b);
    }
}

static mercer_status check(Fixture *f, const float *values, const int32_t *indices,
                           const int32_t *offsets) {
    Matrix a = mercer_matrix_sparse(values, MERCER_FLOAT32, indices, offsets, 4, 2, 5);
    return matrix_check_input(f->context, "x", &a);
}

static void malformed_views_are_refused(void **state) {
    Fixture *f = *state;
    const float values[] = {1, 2, 3};
    const int32_t indices[] = {4, 0, 2}, offsets[] = {0, 1, 3};
    mercer_status bad = MERCER_INVALID_ARGUMENT;
    assert_ok(f, check(f, values, indices, offsets));
    assert_fails(f, check(f, values, indices, (int32_t[]){0, 900, 3}), bad, "fall at row 1");
    assert_fails(f, check(f, values, indices, (int32_t[]){-1, 1, 3}), bad, "negative");
    assert_fails(f, check(f, values, indices, NULL), bad, "needs offsets");
    assert_fails(f, check(f, values, NULL, offsets), bad, "no indices");
    assert_fails(f, check(f, values, (int32_t[]){5, 0, 2}, offsets), bad, "index 5 in row 0");
    assert_fails(f, check(f, values, (int32_t[]){4, -1, 2}, offsets), bad, "index -1 in row 1");
    assert_fails(f, check(f, values, (int32_t[]){4, 2, 2}, offsets), bad, "2 follows 2");
    assert_fails(f, check(f, (float[]){1, 2, NAN}, indices, offsets), bad, "row 1, column 2");
    Matrix a = mercer_matrix_sparse(values, MERCER_FLOAT32, indices, offsets, 4, 2, 5);
    assert_fails(f, matrix_check_dense(f->context, "y", &a), bad, "must be dense");
    assert_fails(f, matrix_check_output(f->context, "out", &a, 2, 5), bad, "must be dense");
}

static void moments_match_dense_ones(void **state) {
    Fixture *f = *state;
    Matrix dense = mostly_zeros(f, 40, 6, 0.3);
    double weights[40], expected[2][6], found[2][6];
    for (int64_t i = 0; i < 40; i++) {
        weights[i] = (double)(i % 4);
        matrix_set(dense, i, 0, 0.1);
        matrix_set(dense, i, 1, 1e9 + matrix_get(dense, i, 1));
        matrix_set(dense, i, 2, 1e300 * matrix_get(dense, i, 2));
        matrix_set(dense, i, 3, 0);
    }
    matrix_column_moments(dense, weights, expected[0], expected[1]);
    matrix_column_moments(as_sparse(f, dense, 1), weights, found[0], found[1]);
    for (int k = 0; k < 12; k++)
        assert_close(found[k / 6][k % 6], expected[k / 6][k % 6], 1e-14 * expected[1][k % 6]);
}

static void stored_zeros_do_not_tell_rows_apart(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_sparse((double[]){1, 0, 1, 1}, MERCER_FLOAT64, (int64_t[]){7, 2, 7, 8},
                                    (int64_t[]){0, 1, 3, 4}, 8, 3, INT32_MAX);
    Groups groups;
    assert_ok(f, groups_find(f->context, &f->arena, x, NULL, &groups));
    assert_memory_equal(groups.labels, ((int64_t[]){0, 0, 1}), 3 * sizeof(int64_t));
}

static void a_state_keeps_and_checks_sparse_rows(void **state) {
    Fixture *f = *state;
    Matrix dense = mostly_zeros(f, 9, 7, 0.5), rows;
    State kept;
    assert_ok(f, state_init(f->context, &kept));
    assert_ok(f, state_add_rows(f->context, &f->arena, &kept, "x", as_sparse(f, dense, 1), &rows));
    assert_same_entries(f, rows, dense);
    assert_fails(f, state_require_rows(f->context, &f->arena, &kept, "x", 3, &rows),
                 MERCER_BAD_FILE, "from 0 to 2");
    matrix_fill(*state_find_array(&kept, "x.indices"), 1);
    assert_fails(f, state_require_rows(f->context, &f->arena, &kept, "x", 7, &rows),
                 MERCER_BAD_FILE, "must rise");
    matrix_set(*state_find_array(&kept, "x.offsets"), 0, 9, 1000);
    assert_fails(f, state_require_rows(f->context, &f->arena, &kept, "x", 7, &rows),
                 MERCER_BAD_FILE, "x.offsets");
    arena_release(&kept.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(blocks_and_selections_match_dense_ones), TEST(malformed_views_are_refused),
        TEST(moments_match_dense_ones), TEST(stored_zeros_do_not_tell_rows_apart),
        TEST(a_state_keeps_and_checks_sparse_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
