#include "support.h"

static char released[8];

static void record_release(void *letter) {
    released[strlen(released)] = *(char *)letter;
}

static void releases_newest_first_and_once(void **state) {
    Fixture *f = *state;
    char letters[] = "abc";
    for (int i = 0; i < 3; i++)
        assert_ok(f, arena_adopt(f->context, &f->arena, letters + i, record_release));
    arena_release(&f->arena);
    arena_release(&f->arena);
    assert_string_equal(released, "cba");
}

static void memory_is_zeroed_or_aligned(void **state) {
    Fixture *f = *state;
    static const char ZEROS[800];
    assert_memory_equal(arena_allocate(f->context, &f->arena, 100, 8), ZEROS, sizeof ZEROS);
    assert_non_null(arena_allocate(f->context, &f->arena, 0, 8));
    for (int64_t count = 0; count < 1000000; count = 10 * count + 3) {
        void *bulk = arena_allocate_bulk(f->context, &f->arena, count, 8);
        assert_true(bulk && (uintptr_t)bulk % 64 == 0);
    }
}

static void impossible_sizes_fail(void **state) {
    Fixture *f = *state;
    const int64_t counts[] = {-1, INT64_MAX, ((int64_t)1 << 61) + 1};
    for (int i = 0; i < 3; i++) {
        assert_null(arena_allocate(f->context, &f->arena, counts[i], 8));
        assert_null(arena_allocate_bulk(f->context, &f->arena, counts[i], 8));
    }
    assert_non_null(strstr(mercer_context_message(f->context), "out of memory"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(releases_newest_first_and_once),
        TEST(memory_is_zeroed_or_aligned),
        TEST(impossible_sizes_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
