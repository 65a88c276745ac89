/* Which parameters are free, where they start, and the periodogram. */
#include "kernel/expressions.h"
#include "kernel/free.h"
#include "kernel/periodogram.h"

/* Deviations 1 and 4, and a constant column. */
static KernelData table(void) {
    static const double X[] = {-1, 6, 7, 1, 6, 7, -1, 14, 7, 1, 14, 7};
    return (KernelData){.x = mercer_matrix_float64(X, 4, 3)};
}

static FreeParameters found(Fixture *fixture, const char *expression, bool amplitudes) {
    KernelData data = table();
    FreeParameters parameters;
    assert_ok(fixture,
              free_parameters_find(fixture->context, &fixture->arena, parsed(fixture, expression),
                                   &data, (FreeOptions){amplitudes, 8}, &parameters));
    return parameters;
}

/* The kernel with every free value set to 1. */
static const mercer_kernel *at_ones(Fixture *fixture, const FreeParameters *parameters) {
    static const double ZEROS[16];
    const mercer_kernel *kernel;
    assert_ok(fixture, free_parameters_kernel(fixture->context, &fixture->arena, parameters, ZEROS,
                                              &kernel));
    return kernel;
}

static void each_summand_gets_one_amplitude_and_pastes_back_fixed(void **state) {
    static const struct {
        const char *written, *tuned;
        int count;
    } CASES[] = {
        {"rbf", "1 * rbf(l=1)", 2},
        {"2.5 * rbf(l=3)", "2.5 * rbf(l=3)", 0},
        {"rbf(l=3) * ~2.5", "rbf(l=3) * 1", 1},
        {"a: rq + b: cosine * periodic[0]",
         "a: 1 * rq(l=1, alpha=1) + b: 1 * cosine * periodic[0](period=1, l=1)", 6},
        {"const + 3 + poly", "const(value=1) + 3 + 1 * poly(degree=2, gamma=1, coef0=1)", 2},
        {"(linear + cosine) * tanimoto", "(1 * linear + 1 * cosine) * tanimoto", 2},
        {"(linear + cosine) * (cosine + linear)",
         "(1 * linear + 1 * cosine) * (cosine + 1 * linear)", 3},
        {"~2 * (linear + cosine)", "1 * (linear + 1 * cosine)", 2},
        {"2 * (linear + cosine)", "2 * (linear + cosine)", 0},
        {"2 * rbf(ard)", "2 * rbf(l=[1, 1, inf])", 2},
        {"2 * rbf(gamma=[~2, 3, 0.1..5])", "2 * rbf(gamma=[1, 3, 1])", 2}};
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT(CASES); i++) {
        FreeParameters parameters = found(fixture, CASES[i].written, true);
        assert_string_equal(mercer_kernel_text(at_ones(fixture, &parameters)), CASES[i].tuned);
        assert_int_equal(parameters.count, CASES[i].count);
        assert_int_equal(found(fixture, CASES[i].tuned, true).count, 0);
    }
    FreeParameters bare = found(fixture, "rbf + const", false);
    assert_int_equal(bare.count, 1);
}

static void starts_come_from_the_data_unless_written(void **state) {
    Fixture *fixture = *state;
    const FreeParameter *items = found(fixture, "rbf[1] + 2 * ~1 * rbf[1]", true).items;
    assert_close(exp(items[0].start), 4, 1e-14);
    assert_close(exp(items[1].start), 4, 1e-14);
    assert_close(exp(items[2].start), 1, 0);
    assert_close(exp(items[2].natural), 2, 1e-14);
    assert_close(exp(items[3].start), 4.0 / 6, 1e-14);
    assert_int_equal(items[3].column, 1);

    FreeParameter item = found(fixture, "rbf[1](l=~2 in 0.1..3)", false).items[0];
    assert_true(item.start == log(2) && item.low == log(0.1) && item.high == log(3));
    assert_true(item.natural == item.high);
    item = found(fixture, "rbf[1](l=1e9..inf)", false).items[0];
    assert_true(item.start == log(1e9) && item.low == item.start && isfinite(item.high));
    assert_true(item.high > item.low);
}

static void every_spelling_of_a_length_has_the_same_bounds(void **state) {
    Fixture *fixture = *state;
    FreeParameter length = found(fixture, "rbf(l=0..inf)", false).items[0];
    FreeParameter gamma = found(fixture, "rbf(gamma=0..inf)", false).items[0];
    assert_close(gamma.high, -2 * length.low - M_LN2, 1e-13);
    assert_close(gamma.low, -2 * length.high - M_LN2, 1e-13);
    assert_true(length.stretch == 1 && gamma.stretch == -2);
}

static void one_length_starts_many(void **state) {
    Fixture *fixture = *state;
    FreeParameters parameters = found(fixture, "rbf(ard)", true);
    double theta[3];
    assert_ok(fixture, free_parameters_read(fixture->context, &parameters,
                                            parsed(fixture, "2 * rbf(l=5)"), theta));
    assert_true(theta[0] == log(2) && theta[1] == log(5) && theta[2] == log(5));
    assert_fails(
        fixture,
        free_parameters_read(fixture->context, &parameters, parsed(fixture, "linear"), theta),
        MERCER_INVALID_ARGUMENT, "to start from");
}

static void what_cannot_be_tuned_is_refused(void **state) {
    static const char *const CASES[][2] = {{"~0 * rbf", "above 0"},
                                           {"sigmoid(coef0=~-1)", "above 0"},
                                           {"power(degree=~2)", "degree of power cannot be tuned"},
                                           {"rbf[0](cov=~[[1]])", "cov of rbf cannot be tuned"}};
    Fixture *fixture = *state;
    KernelData data = table();
    FreeParameters parameters;
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_fails(fixture,
                     free_parameters_find(fixture->context, &fixture->arena,
                                          parsed(fixture, CASES[i][0]), &data, (FreeOptions){0},
                                          &parameters),
                     MERCER_INVALID_ARGUMENT, CASES[i][1]);
}

static void periods_are_found_under_a_trend_at_uneven_times(void **state) {
    Fixture *fixture = *state;
    Matrix x = random_matrix(fixture, MERCER_FLOAT64, 3000, 1);
    Matrix y = random_matrix(fixture, MERCER_FLOAT64, 3000, 1);
    for (int64_t i = 0; i < x.rows; i++) {
        double day = 200 * draw_uniform(&fixture->draws);
        matrix_set(x, i, 0, 1.7e9 + 86400 * day);
        matrix_set(y, i, 0,
                   matrix_get(y, i, 0) + day * day + 2 * sin(2 * M_PI * day) +
                       sin(2 * M_PI * day / 7));
    }
    Periods periods = {.high = INFINITY};
    assert_ok(fixture, periodogram_find(fixture->context, x, y, &periods));
    assert_close(periods.values[0] / 86400, 1, 2e-4);
    assert_close(fmax(periods.values[1], periods.values[2]) / 86400, 7, 0.02);
    matrix_fill(x, 3);
    assert_ok(fixture, periodogram_find(fixture->context, x, y, &periods));
    assert_int_equal(periods.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(each_summand_gets_one_amplitude_and_pastes_back_fixed),
                                       TEST(starts_come_from_the_data_unless_written),
                                       TEST(every_spelling_of_a_length_has_the_same_bounds),
                                       TEST(one_length_starts_many),
                                       TEST(what_cannot_be_tuned_is_refused),
                                       TEST(periods_are_found_under_a_trend_at_uneven_times)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
