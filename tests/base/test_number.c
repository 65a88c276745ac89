#include "base/number.h"
#include "base/scratch.h"

#include <float.h>

static void assert_round_trip(double value) {
    char text[NUMBER_CAPACITY];
    const char *end = NULL;
    int length = number_format(value, text);
    double parsed = number_parse(text, &end);
    assert_memory_equal(&parsed, &value, sizeof value);
    assert_ptr_equal(end, text + length);
}

static void every_double_round_trips(void **state) {
    Fixture *f = *state;
    const double edges[] = {0.0, -0.0, DBL_MAX, -DBL_MIN, DBL_TRUE_MIN, 0.1 + 0.2, 1e23};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        assert_round_trip(edges[i]);
    for (int exponent = -1074; exponent < 1020; exponent++)
        assert_round_trip(ldexp(draw_normal(&f->draws), exponent));
}

static void text_is_short_and_ignores_the_locale(void **state) {
    (void)state;
    use_decimal_comma();
    char text[NUMBER_CAPACITY];
    number_format(0.1, text);
    assert_string_equal(text, "0.1");
    const char *end = NULL;
    assert_close(number_parse("2.5,7", &end), 2.5, 0);
    assert_string_equal(end, ",7");
    assert_string_equal(localeconv()->decimal_point, ",");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_double_round_trips),
        SCRATCH_TEST(text_is_short_and_ignores_the_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
