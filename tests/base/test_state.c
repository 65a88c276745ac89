#include "base/state.h"
#include "support.h"

static void arrays_are_found_by_name_and_shape(void **state) {
    Fixture *f = *state;
    State s;
    Matrix a;
    Matrix found;
    char name[] = "points";
    assert_ok(f, state_init(f->context, &s));
    assert_ok(f, state_add_array(f->context, &s, name, 3, 2, &a));
    name[0] = 'j';
    fill_normal(&f->draws, a);
    assert_ok(f, state_require_array(f->context, &s, "points", ANY_SIZE, 2, &found));
    assert_ptr_equal(found.data, a.data);
    assert_int_equal(state_value_count(&s), 6);
    assert_fails(f, state_require_array(f->context, &s, name, 3, 2, &found), MERCER_BAD_FILE,
                 "'joints' is missing");
    assert_fails(f, state_require_array(f->context, &s, "points", 4, ANY_SIZE, &found),
                 MERCER_BAD_FILE, "points is 3 x 2, but must be 4 x 2");
    matrix_set(a, 2, 1, INFINITY);
    assert_fails(f, state_require_array(f->context, &s, "points", 3, 2, &found), MERCER_BAD_FILE,
                 "points contains infinity");
    arena_release(&s.arena);
}

static void arrays_are_distinct_and_few(void **state) {
    Fixture *f = *state;
    State s;
    Matrix a;
    assert_ok(f, state_init(f->context, &s));
    for (int i = 0; i < STATE_MAX_ARRAYS; i++) {
        char name[] = {(char)('A' + i), '\0'};
        assert_ok(f, state_add_array(f->context, &s, name, 1, 1, &a));
        assert_fails(f, state_add_array(f->context, &s, name, 1, 1, &a), MERCER_INVALID_ARGUMENT,
                     i + 1 < STATE_MAX_ARRAYS ? "exists already" : "at most 32");
    }
    arena_release(&s.arena);
}

static void metadata_is_checked_by_type(void **state) {
    Fixture *f = *state;
    State s;
    const char *text = NULL;
    int64_t count = 0;
    assert_ok(f, state_init(f->context, &s));
    assert_ok(f, state_set(f->context, &s, "solver", json_string("cholesky")));
    assert_ok(f, state_set(f->context, &s, "rows", json_integer(5)));
    assert_fails(f, state_set(f->context, &s, "lost", NULL), MERCER_OUT_OF_MEMORY, "'lost'");
    assert_ok(f, state_require_text(f->context, &s, "solver", &text));
    assert_string_equal(text, "cholesky");
    assert_ok(f, state_require_count(f->context, &s, "rows", 5, &count));
    assert_int_equal(count, 5);
    assert_fails(f, state_require_text(f->context, &s, "rows", &text), MERCER_BAD_FILE, "'rows'");
    assert_fails(f, state_require_count(f->context, &s, "rows", 4, &count), MERCER_BAD_FILE,
                 "from 1 to 4");
    assert_fails(f, state_require_count(f->context, &s, "solver", 4, &count), MERCER_BAD_FILE,
                 "'solver'");
    arena_release(&s.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(arrays_are_found_by_name_and_shape),
        TEST(arrays_are_distinct_and_few),
        TEST(metadata_is_checked_by_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
