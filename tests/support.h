/* cmocka, a fixture, and assertions that keep double precision. */
#ifndef MERCER_TESTS_SUPPORT_H
#define MERCER_TESTS_SUPPORT_H

#include "draws.h"

#include <mercer/mercer.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Each test finds a fresh one in *state. */
typedef struct Fixture {
    mercer_context *context;
    Arena arena;
    Draws draws;
} Fixture;

static inline int fixture_open(void **state) {
    static Fixture fixture;
    fixture = (Fixture){.context = mercer_context_create(), .draws = draws_from_seed(1)};
    *state = &fixture;
    return fixture.context ? 0 : -1;
}

static inline int fixture_close(void **state) {
    Fixture *fixture = *state;
    arena_release(&fixture->arena);
    mercer_context_destroy(fixture->context);
    return 0;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, fixture_open, fixture_close)

static inline void check_status(const Fixture *fixture, mercer_status status,
                                mercer_status expected, const char *words, const char *file,
                                int line) {
    const char *message = status == MERCER_OK ? "" : mercer_context_message(fixture->context);
    if (status == expected && strstr(message, words))
        return;
    print_error("status %d \"%s\", expected %d \"%s\"\n", status, message, expected, words);
    _fail(file, line);
    abort();
}

static inline void check_close(double value, double expected, double tolerance, const char *file,
                               int line) {
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%.17g is not within %g of %.17g\n", value, tolerance, expected);
    _fail(file, line);
}

#define assert_ok(fixture, call) check_status(fixture, call, MERCER_OK, "", __FILE__, __LINE__)

/* The call fails with this status, and its message contains these words. */
#define assert_fails(fixture, call, status, words)                                                 \
    check_status(fixture, call, status, words, __FILE__, __LINE__)

#define assert_close(value, expected, tolerance)                                                   \
    check_close(value, expected, tolerance, __FILE__, __LINE__)

/* A matrix of standard normal draws, which the fixture owns. */
static inline Matrix random_matrix(Fixture *fixture, Precision precision, int64_t rows,
                                   int64_t columns) {
    Matrix a;
    assert_ok(fixture,
              matrix_allocate(fixture->context, &fixture->arena, precision, rows, columns, &a));
    fill_normal(&fixture->draws, a);
    return a;
}

#endif
