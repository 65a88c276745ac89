/* The tuner's evidence against the unmerged problem's, and its gradient against differences. */
#include "gram/evidence.h"
#include "tuned.h"

enum {
    ROWS = 30,
    MOST_PARAMETERS = 16
};

/* Two targets, a linear trend in one column, weights, known noise, and sets of 3 and 2 rows. */
static TuningProblem crowded(Fixture *fixture, const char *kernel) {
    Matrix x = uniform_matrix(fixture, ROWS, 3);
    matrix_copy(matrix_rows(x, 0, 2), matrix_rows(x, 2, 2));
    matrix_copy(matrix_rows(x, 0, 1), matrix_rows(x, 9, 1));
    TuningProblem problem = posed(fixture, kernel, x, two_columns, 0);
    problem.y = random_matrix(fixture, MERCER_FLOAT64, ROWS, 2);
    problem.trend = random_matrix(fixture, MERCER_FLOAT64, ROWS, 2);
    matrix_fill(problem.trend, 1);
    matrix_copy(matrix_columns(x, 0, 1), matrix_columns(problem.trend, 1, 1));
    problem.data.weights = uniform_matrix(fixture, ROWS, 1).data;
    problem.noise.known = uniform_matrix(fixture, ROWS, 1).data;
    return problem;
}

static void gradients_match_differences(void **state) {
    static const char *const KERNELS[] = {"rbf",
                                          "rbf(ard)",
                                          "rbf(gamma=~[1, 2, 3])",
                                          "rbf(sigma=[~1, 2, 0.1..3])",
                                          "laplace_l1(ard)",
                                          "laplace_l1(gamma=~1)",
                                          "laplace_l2(gamma=~2)",
                                          "matern12(ard)",
                                          "matern32[2, 0](ard)",
                                          "matern52",
                                          "rq",
                                          "rq(ard)",
                                          "rq[0, 1](cov=[[2, 1], [1, 2]])",
                                          "periodic",
                                          "periodic(ard, period=~2)",
                                          "periodic[1](l=2)",
                                          "linear",
                                          "poly(gamma=~1, coef0=~1)",
                                          "chi2",
                                          "cosine + tanimoto + const",
                                          "~0.1 * sigmoid(coef0=~1)",
                                          "~0.1 * power(degree=1.5, gamma=~1, coef0=~1)",
                                          "~2 * ~3 + ~1",
                                          "a: rbf + b: rbf[0] * periodic[0] + rq",
                                          "rbf[0] * (linear + matern32 * (rq + cosine)) * ~2"};
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT(KERNELS); i++) {
        TuningProblem problem = crowded(fixture, KERNELS[i]);
        double theta[MOST_PARAMETERS];
        for (int k = 0; k < MOST_PARAMETERS; k++)
            theta[k] = draw_uniform(&fixture->draws) - 1;
        TuningPoint point = point_at(fixture, &problem, theta);
        assert_in_range(point.parameter_count, 2, MOST_PARAMETERS);
        for (int64_t k = 0; k < point.parameter_count; k++) {
            theta[k] += 1e-5;
            double above = point_at(fixture, &problem, theta).log_evidence;
            theta[k] -= 2e-5;
            double below = point_at(fixture, &problem, theta).log_evidence;
            theta[k] += 1e-5;
            assert_close(point.gradient[k], (above - below) / 2e-5,
                         1e-6 * (1 + fabs(point.gradient[k])));
        }
    }
}

static void merging_sets_changes_nothing(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem = crowded(fixture, "~2 * matern52(ard)");
    TuningPoint merged = point_at(fixture, &problem, NULL);
    problem.literal = true;
    TuningPoint apart = point_at(fixture, &problem, NULL);
    assert_close(merged.log_evidence, apart.log_evidence, 1e-11);
    for (int k = 0; k < 5; k++)
        assert_close(merged.gradient[k], apart.gradient[k], 1e-11);
}

/* Scaling all of A by 1 + h gives D = h A, and so the information h^2 y' P y / 2. */
static void the_information_of_an_overall_scale_is_known(void **state) {
    Fixture *fixture = *state;
    TuningProblem data = crowded(fixture, "rbf");
    Program programs[] = {lowered(fixture, parsed(fixture, "2 * rbf(l=1)"), 3),
                          lowered(fixture, parsed(fixture, "3 * rbf(l=1)"), 3)};
    double more_noise[ROWS];
    for (int i = 0; i < ROWS; i++)
        more_noise[i] = 1.5 * data.noise.known[i];
    EvidenceProblem nudged[] = {{&programs[1], .noise = data.noise.known},
                                {&programs[0], .noise = more_noise}};
    EvidenceProblem problem = {programs,   data.data.x, data.y, data.noise.known,
                               data.trend, nudged,      2};
    Evidence evidence;
    assert_ok(fixture,
              evidence_evaluate(fixture->context, &fixture->arena, &problem, true, &evidence));
    double squares = 0;
    for (int64_t i = 0; i < ROWS; i++)
        for (int64_t j = 0; j < 2; j++)
            squares += matrix_get(data.y, i, j) * matrix_get(evidence.likelihood.alpha, i, j);
    const double *parts = evidence.information.data;
    assert_close(parts[0] + parts[1] + parts[2] + parts[3], 0.25 * squares / 2, 1e-11);
}

static void the_public_calls_check_their_problem(void **state) {
    Fixture *fixture = *state;
    mercer_context *context = fixture->context;
    mercer_evidence_problem problem = {parsed(fixture, "rbf(l=~1)"),
                                       mercer_matrix_float64((const double[]){0, 1}, 2, 1),
                                       mercer_matrix_float64((const double[]){1, 0}, 2, 1),
                                       .free_noise = 0.1, .parameter_count = 1};
    double value = 0, theta[2];
    assert_fails(fixture, mercer_evidence_evaluate(context, &problem, &value, theta),
                 MERCER_INVALID_ARGUMENT, "has 2 free");
    problem.parameter_count = 2;
    assert_ok(fixture, mercer_evidence_evaluate(context, &problem, &value, NULL));
    double determinant = 1.21 - exp(-1);
    assert_close(value, -0.55 / determinant - log(determinant) / 2 - log(2 * M_PI), 1e-13);
    bool converged = false;
    assert_fails(fixture,
                 mercer_evidence_maximise(context, &problem, -1, theta, &value, &converged),
                 MERCER_INVALID_ARGUMENT, "restarts");
    problem.row_noise = (const double[]){0, NAN};
    assert_fails(fixture, mercer_evidence_evaluate(context, &problem, &value, NULL),
                 MERCER_INVALID_ARGUMENT, "row 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(gradients_match_differences),
                                       TEST(merging_sets_changes_nothing),
                                       TEST(the_information_of_an_overall_scale_is_known),
                                       TEST(the_public_calls_check_their_problem)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
