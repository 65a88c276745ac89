/* Numbers as text, against the C library's correctly rounded conversions. */
#include "base/number.h"
#include "support.h"

#include <float.h>
#include <stdio.h>

enum {
    TRIALS = 100000,
    TEXT_CAPACITY = 128
};

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double draw_any_double(Draws *draws) {
    double size = 1 + draw_uniform(draws) + 0x1p-40 * draw_uniform(draws);
    return ldexp(size, (int)(2097 * draw_uniform(draws)) - 1074) *
           (draw_normal(draws) < 0 ? -1 : 1);
}

static void check_parse(const char *text) {
    char *expected_end = NULL;
    const char *end = NULL;
    double expected = strtod(text, &expected_end), value = number_parse(text, &end);
    if (bits_of(value) != bits_of(expected) || end != expected_end)
        fail_msg("'%s' gives %a, not %a", text, value, expected);
    char padded[2 * TEXT_CAPACITY] = {0};
    (void)snprintf(padded, sizeof padded, "%s:1\u20AC", text);
    end = number_scan(padded, padded + sizeof padded, '.', &value);
    if (end && (bits_of(value) != bits_of(expected) || end - padded != expected_end - text))
        fail_msg("'%s' scans as %a, not %a", text, value, expected);
}

static void parsing_agrees_with_strtod(void **state) {
    Draws *draws = &((Fixture *)*state)->draws;
    char cases[] = "0 -0 +1 .5 5. . - 1e 1e+ 1E5x 0x10 -inf 1e23 9007199254740993 1e999 1e-999 "
                   "1.7976931348623157e308 1.7976931348623159e308 2.2250738585072011e-308 5e-324 "
                   "18446744073709551616 0.00000000000000000000000123 0e99999 9999999999999999999";
    for (char *rest = cases; rest;)
        check_parse(strsep(&rest, " "));
    char text[TEXT_CAPACITY];
    for (int i = 0; i < TRIALS; i++) {
        double value = draw_any_double(draws);
        (void)snprintf(text, sizeof text, "%.*e", i % 21, value);
        check_parse(text);
        (void)snprintf(text, sizeof text, "%.*f", i % 21, 100 * draw_normal(draws));
        check_parse(text);
        long double tie = ((long double)value + nextafter(value, 0)) / 2;
        (void)snprintf(text, sizeof text, "%.18Le", tie);
        check_parse(text);
    }
}

static void check_round_trip(double value) {
    char text[NUMBER_CAPACITY];
    int length = number_format(value, text);
    assert_int_equal(length, strlen(text));
    if (bits_of(strtod(text, NULL)) != bits_of(value))
        fail_msg("%a is written as %s", value, text);
}

static void formatting_reads_back_exactly(void **state) {
    Draws *draws = &((Fixture *)*state)->draws;
    for (int i = 0; i < TRIALS; i++) {
        check_round_trip(draw_any_double(draws));
        check_round_trip(draw_normal(draws));
    }
    for (int exponent = -1074; exponent < DBL_MAX_EXP; exponent++) {
        const double edges[] = {ldexp(1, exponent), pow(10, floor(0.3 * exponent))};
        for (int k = 0; k < 2; k++) {
            check_round_trip(edges[k]);
            check_round_trip(nextafter(edges[k], 0));
            check_round_trip(nextafter(edges[k], INFINITY));
        }
    }
    check_round_trip(DBL_MAX);
}

static void short_numbers_stay_short(void **state) {
    (void)state;
    char cases[] = "0 -0 1 0.1 0.3 -2.5 100 1234.5678 0.0001 1e-05 1.5e-07 1e+15 1e+22 1e+300 "
                   "100000000000000 0.30000000000000004 inf -inf nan";
    for (char *rest = cases; rest;) {
        const char *expected = strsep(&rest, " ");
        char text[NUMBER_CAPACITY];
        number_format(strtod(expected, NULL), text);
        assert_string_equal(text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(parsing_agrees_with_strtod),
                                       TEST(formatting_reads_back_exactly),
                                       TEST(short_numbers_stay_short)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
