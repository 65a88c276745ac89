/* Damaged expressions are refused with a message, or else print, parse back and lower. */
#include "expressions.h"

#ifndef MUTATIONS
#define MUTATIONS 20000
#endif

enum {
    CAPACITY = 512
};

static const char *const SEEDS[] = {
    "trend: 2.5 * rbf(l=[1, ~30, 0.2..4]) + linear",
    "matern32[lon, 'l\\x61t'](l=~500) * (a: (rbf[2](ard) + ~1))",
    "\"é \\\"\": periodic[0, 1](period=[1, 2e3], l=0..inf) * const(2)",
    "rq(cov=[[2, 1, 0], [1, 2, 0], [0, 0, 1]], alpha=1..3) + linear[0](cov=~[[0]])",
    "poly(degree=3, gamma=1, coef0=0) * sigmoid(coef0=-1) + chi2 * (precomputed + 1)"};

static size_t draw_below(Draws *draws, size_t limit) {
    return (size_t)(draw_uniform(draws) * (double)limit);
}

/* Replaces a few bytes by a piece of a seed, or by any byte. */
static void mutate(Draws *draws, char text[CAPACITY]) {
    const char *donor = SEEDS[draw_below(draws, COUNT(SEEDS))];
    char byte[] = {(char)draw_below(draws, 256), 0};
    const char *piece = draw_below(draws, 8) ? donor + draw_below(draws, strlen(donor)) : byte;
    size_t start = draw_below(draws, strlen(text) + 1);
    size_t end = start + strnlen(text + start, draw_below(draws, 4));
    char result[CAPACITY];
    int length = snprintf(result, CAPACITY, "%.*s%.*s%s", (int)start, text,
                          (int)draw_below(draws, 4), piece, text + end);
    assert_in_range(length, 0, CAPACITY - 1);
    memcpy(text, result, (size_t)length + 1);
}

static void check_accepted(Fixture *fixture, const mercer_kernel *kernel) {
    const char *text = mercer_kernel_text(kernel);
    assert_string_equal(mercer_kernel_text(parsed(fixture, text)), text);
    KernelData data = {random_matrix(fixture, MERCER_FLOAT64, 4, 3),
                       .column_names = (const char *const[]){"lon", "lat", "depth"}};
    if (kernel_resolve(fixture->context, &fixture->arena, kernel, &data, &kernel) != MERCER_OK)
        return;
    text = mercer_kernel_text(kernel);
    assert_string_equal(mercer_kernel_text(resolved(fixture, text, data)), text);
    Program program;
    if (program_lower(fixture->context, &fixture->arena, kernel, 3, &program) != MERCER_OK)
        assert_non_null(strstr(mercer_context_message(fixture->context), "too narrow"));
}

static void mutations_are_refused_or_round_trip(void **state) {
    Fixture *fixture = *state;
    int accepted = 0;
    for (size_t i = 0; i < MUTATIONS; i++) {
        char text[CAPACITY];
        stpcpy(text, SEEDS[i % COUNT(SEEDS)]);
        for (size_t count = 1 + draw_below(&fixture->draws, 3); count > 0; count--)
            mutate(&fixture->draws, text);
        /* A copy of the exact size, so that a sanitizer sees any read past the end. */
        const char *expression = repeated(fixture, 0, "", text, "");
        mercer_kernel *kernel = NULL;
        mercer_status status = mercer_kernel_parse(fixture->context, expression, &kernel);
        if (status == MERCER_OK) {
            check_accepted(fixture, owned(fixture, kernel));
            accepted++;
        } else {
            assert_fails(fixture, status, MERCER_INVALID_ARGUMENT, "kernel");
        }
        arena_release(&fixture->arena);
    }
    assert_in_range(accepted, MUTATIONS / 50, MUTATIONS / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(mutations_are_refused_or_round_trip)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
