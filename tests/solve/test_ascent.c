#include "solve/ascent.h"
#include "support.h"

/* Minus Rosenbrock's function, which is left undefined for x below -1.5. The curvature is Gauss and
 * Newton's. */
static mercer_status valley(mercer_context *context, void *self, bool with_curvature,
                            Position *position) {
    (void)context;
    ++*(int *)self;
    double x = position->theta[0], gap = position->theta[1] - x * x;
    position->value = x < -1.5 ? -INFINITY : -100 * gap * gap - (1 - x) * (1 - x);
    position->gradient[0] = 400 * x * gap + 2 * (1 - x);
    position->gradient[1] = -200 * gap;
    if (with_curvature)
        memcpy(position->curvature, (double[]){800 * x * x + 2, -400 * x, -400 * x, 200},
               4 * sizeof(double));
    return MERCER_OK;
}

typedef struct Outcome {
    double x;
    bool converged;
    int evaluations;
} Outcome;

static Outcome climbed(Fixture *fixture, double start, double highest, int64_t refresh,
                       int64_t evaluations) {
    Outcome outcome = {0};
    Objective objective = {2,      (double[]){-9, -9},   (double[]){highest, 9},
                           valley, &outcome.evaluations, refresh};
    Position position;
    assert_ok(fixture, position_create(fixture->context, &fixture->arena, 2, &position));
    position.theta[0] = start;
    assert_ok(fixture, ascent_run(fixture->context, &objective, (AscentLimits){1e-12, evaluations},
                                  &position, &outcome.converged));
    outcome.x = position.theta[0];
    return outcome;
}

static void the_summit_or_the_bound_is_reached_with_any_share_of_curvature(void **state) {
    for (int refresh = 0; refresh < 4; refresh++) {
        Outcome outcome = climbed(*state, -1.2, 9, refresh, 200);
        assert_true(outcome.converged);
        assert_close(outcome.x, 1, 1e-4);
        assert_close(climbed(*state, -1.2, 0.5, refresh, 200).x, 0.5, 0);
    }
}

static void stopping_short_is_not_convergence(void **state) {
    Outcome outcome = climbed(*state, -1.2, 9, 1, 3);
    assert_true(!outcome.converged && outcome.evaluations == 3);
    outcome = climbed(*state, -2, 9, 1, 200);
    assert_true(!outcome.converged && outcome.x == -2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_summit_or_the_bound_is_reached_with_any_share_of_curvature),
        TEST(stopping_short_is_not_convergence)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
