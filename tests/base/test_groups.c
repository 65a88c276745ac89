#include "base/groups.h"
#include "support.h"

static void equal_rows_and_equal_labels_chain(void **state) {
    Fixture *f = *state;
    const double x[] = {0, 1, 2, 3, -0.0, 1, 1, 0, 4, 4, 2, 3};
    const int64_t given[] = {-7, 5, 9, INT64_MAX, 5, -7};
    Groups groups;
    assert_ok(f, groups_find(f->context, &f->arena, mercer_matrix_float64(x, 6, 2), NULL, &groups));
    assert_memory_equal(groups.labels, ((int64_t[]){0, 1, 0, 2, 3, 1}), 6 * sizeof(int64_t));
    assert_memory_equal(groups.members, ((int64_t[]){0, 2, 1, 5, 3, 4}), 6 * sizeof(int64_t));
    assert_int_equal(groups.count, 4);
    assert_int_equal(groups.repeats, 2);

    assert_ok(f,
              groups_find(f->context, &f->arena, mercer_matrix_float64(x, 6, 2), given, &groups));
    assert_memory_equal(groups.labels, ((int64_t[]){0, 0, 0, 1, 0, 0}), 6 * sizeof(int64_t));
    assert_int_equal(group_rows(&groups, 0).count, 5);
    assert_int_equal(groups.repeats, 2);

    assert_ok(f,
              groups_find(f->context, &f->arena, mercer_matrix_float64(x, 6, 0), given, &groups));
    assert_memory_equal(groups.labels, ((int64_t[]){0, 1, 2, 3, 1, 0}), 6 * sizeof(int64_t));
}

static void groups_are_the_components_found_by_comparing_all_pairs(void **state) {
    enum {
        ROWS = 150
    };
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT32, ROWS, 1);
    int64_t given[ROWS];
    int64_t least[ROWS];
    for (int64_t i = 0; i < ROWS; i++) {
        matrix_set(x, i, 0, floor(130 * draw_uniform(&f->draws)));
        given[i] = (int64_t)(200 * draw_uniform(&f->draws));
        least[i] = i;
    }
    for (int sweep = 0; sweep < ROWS; sweep++)
        for (int64_t i = 0; i < ROWS; i++)
            for (int64_t j = 0; j < ROWS; j++)
                if (given[i] == given[j] || matrix_get(x, i, 0) == matrix_get(x, j, 0))
                    least[i] = min_int64(least[i], least[j]);
    Groups groups;
    assert_ok(f, groups_find(f->context, &f->arena, x, given, &groups));
    assert_in_range(groups.count, 10, ROWS / 2);
    for (int64_t i = 0; i < ROWS; i++)
        assert_int_equal(group_rows(&groups, groups.labels[i]).indices[0], least[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(equal_rows_and_equal_labels_chain),
        TEST(groups_are_the_components_found_by_comparing_all_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
