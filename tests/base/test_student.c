#include "base/student.h"
#include "support.h"

static void half_widths_match_closed_forms(void **state) {
    (void)state;
    const double levels[] = {1e-6, 0.1, 0.5, 0.95, 0.9999};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        double p = levels[i];
        assert_close(student_half_width(p, 1) / tan(M_PI * p / 2), 1, 1e-11);
        assert_close(student_half_width(p, 2) / (p * sqrt(2 / (1 - p * p))), 1, 1e-11);
        assert_close(erf(student_half_width(p, INFINITY) / M_SQRT2), p, 1e-15);
    }
}

static void many_degrees_approach_the_normal(void **state) {
    (void)state;
    double z = 1.959963984540054;
    assert_close(student_half_width(0.95, INFINITY), z, 1e-14);
    assert_close(student_half_width(0.95, 1e8), z + (z * z * z + z) / 4e8, 1e-13);
    assert_close(student_half_width(1 - DBL_EPSILON, 1e8), 8, 0.5);
    assert_close(student_log_density(1.5, 1e13), student_log_density(1.5, INFINITY), 1e-12);
    assert_close(student_log_density(3, 1), -log(10 * M_PI), 1e-14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(half_widths_match_closed_forms),
        TEST(many_degrees_approach_the_normal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
