/* What the tuner finds, on data whose truth is known. */
#include "base/selection.h"
#include "tuned.h"

static const TuningEffort USUAL = {0};

static void assert_noise(Tuning tuning, double error) {
    assert_true(tuning.converged);
    assert_close(sqrt(tuning.noise) / error, 1, 0.15);
}

static void rescale(Matrix a, double factor, double shift) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            matrix_set(a, i, j, matrix_get(a, i, j) * factor + shift);
}

static void units_and_origins_do_not_matter(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem =
        posed(fixture, "matern52(ard)", uniform_matrix(fixture, 450, 2), two_columns, 0.1);
    Tuning before = tuned(fixture, &problem, USUAL);
    assert_noise(before, 0.1);
    assert_close(before.loo_coverage95, 0.95, 0.03);
    assert_close(before.log_evidence, point_at(fixture, &problem, before.theta).log_evidence, 1e-9);
    rescale(matrix_columns(problem.data.x, 0, 1), 3600, 1.7e9);
    rescale(matrix_columns(problem.data.x, 1, 1), 1e-9, 0);
    rescale(problem.y, 1e6, 1e10);
    Tuning after = tuned(fixture, &problem, USUAL);
    const double factors[] = {1e12, 3600, 1e-9, 1e12};
    for (int k = 0; k < 4; k++)
        assert_close(after.theta[k], before.theta[k] + log(factors[k]), 1e-4);
    assert_close(after.relevance[0], before.relevance[0], 1e-4);
}

static void the_result_pastes_back_with_nothing_left_to_tune(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem = posed(fixture, "rq[0] + const + linear[1] * (rbf + cosine)",
                                  uniform_matrix(fixture, 60, 2), two_columns, 0.1);
    Tuning tuning = tuned(fixture, &problem, USUAL);
    problem.kernel = parsed(fixture, mercer_kernel_text(tuning.kernel));
    problem.noise = (TuningNoise){.variance = tuning.noise};
    bool needed = true;
    assert_ok(fixture, tuning_is_needed(fixture->context, &problem, &needed));
    assert_false(needed);
    assert_close(point_at(fixture, &problem, NULL).log_evidence, tuning.log_evidence, 0);
}

static double ripple(const double *x) {
    return 3 * x[0] + sin(150 * x[0]) / 2;
}

static double clustered(const double *x) {
    return sin(9 * fmod(x[0], 100));
}

static void short_lengths_are_found(void **state) {
    Fixture *fixture = *state;
    Matrix x = uniform_matrix(fixture, 250, 1);
    TuningProblem problem = posed(fixture, "rbf", x, ripple, 0.1);
    assert_noise(tuned(fixture, &problem, USUAL), 0.1);
    rescale(matrix_rows(x, 0, 125), 1, 1.7e9);
    problem = posed(fixture, "rbf", x, clustered, 0.1);
    assert_noise(tuned(fixture, &problem, USUAL), 0.1);
}

static double hum(const double *x) {
    return 3 * sin(6 * x[0]) + sin(4000 * x[0]);
}

static void a_sample_does_not_hide_what_varies_between_its_rows(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem =
        posed(fixture, "rbf + rbf", uniform_matrix(fixture, 30000, 1), hum, 0.1);
    Tuning tuning = tuned(fixture, &problem, (TuningEffort){.rows = 300});
    assert_noise(tuning, 0.1);
    assert_int_equal(tuning.rows, 300);
}

static double daily_and_weekly(const double *x) {
    return pow(sin(2 * M_PI * x[0]), 3) + exp(cos(2 * M_PI * x[0] / 7));
}

static void two_periods_are_found(void **state) {
    Fixture *fixture = *state;
    Matrix x = uniform_matrix(fixture, 400, 1);
    rescale(x, 60, 0);
    TuningProblem problem = posed(fixture, "periodic + periodic", x, daily_and_weekly, 0.1);
    Tuning tuning = tuned(fixture, &problem, USUAL);
    assert_noise(tuning, 0.1);
    assert_close(exp(fmin(tuning.theta[2], tuning.theta[5])), 1, 0.001);
    assert_close(exp(fmax(tuning.theta[2], tuning.theta[5])), 7, 0.02);
}

static void idle_columns_are_irrelevant(void **state) {
    Fixture *fixture = *state;
    Matrix x = uniform_matrix(fixture, 200, 120);
    matrix_fill(matrix_columns(x, 2, 1), 5);
    TuningProblem problem = posed(fixture, "matern52(ard)", x, two_columns, 0.05);
    Tuning tuning = tuned(fixture, &problem, USUAL);
    int irrelevant = 0;
    for (int j = 2; j < 120; j++) {
        irrelevant += tuning.irrelevant[j];
        assert_true(tuning.relevance[j] < tuning.relevance[1] / 2);
    }
    assert_true(irrelevant > 60 && tuning.irrelevant[2]);
    assert_false(tuning.irrelevant[0] || tuning.irrelevant[1]);
    assert_null(tuning.note);
}

static void a_warm_start_saves_evaluations(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem =
        posed(fixture, "matern52", uniform_matrix(fixture, 150, 2), two_columns, 0.1);
    Tuning shared = tuned(fixture, &problem, USUAL);
    problem.data.length_per_column = true;
    Tuning cold = tuned(fixture, &problem, (TuningEffort){.restarts = 2});
    Tuning warm = tuned(fixture, &problem, (TuningEffort){.warm = &shared});
    assert_close(warm.log_evidence, cold.log_evidence, 0.2);
    assert_true(warm.log_evidence > shared.log_evidence && 2 * warm.evaluations < cold.evaluations);
}

static void copies_of_rows_do_not_flatter(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem = posed(fixture, "rbf", uniform_matrix(fixture, 80, 2), two_columns, 0.3);
    Tuning once = tuned(fixture, &problem, USUAL);
    int64_t rows[160];
    for (int i = 0; i < 160; i++)
        rows[i] = i % 80;
    Matrix *parts[] = {&problem.data.x, &problem.y, &problem.trend};
    for (int i = 0; i < 3; i++)
        assert_ok(fixture,
                  matrix_gather(fixture->context, &fixture->arena, *parts[i],
                                (Selection){rows, 160}, select_all(parts[i]->columns), parts[i]));
    Tuning twice = tuned(fixture, &problem, USUAL);
    assert_close(twice.noise, once.noise, 1e-3 * once.noise);
    assert_close(twice.loo_rmse, once.loo_rmse, 1e-4);
    assert_int_equal(twice.rows, 80);
}

/* Under white noise alone, the prediction for a held-out set is the mean of the others. */
static void equal_inputs_are_held_out_together(void **state) {
    Fixture *fixture = *state;
    Matrix x = mercer_matrix_float64((const double[]){0, 0, 0, 1, 2}, 5, 1);
    TuningProblem problem = posed(fixture, "0 * rbf(l=1)", x, ripple, 0);
    problem.y = mercer_matrix_float64((const double[]){1, 1, 4, 6, 8}, 5, 1);
    Tuning tuning = tuned(fixture, &problem, USUAL);
    assert_close(tuning.loo_rmse, sqrt((36 + 36 + 9 + 2.5 * 2.5 + 25) / 5), 1e-12);
    assert_close(tuning.noise, 38.0 / 4, 1.5);
}

static void targets_without_noise_or_variation_and_tiny_sets_survive(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem =
        posed(fixture, "rbf(ard)", uniform_matrix(fixture, 150, 2), two_columns, 0);
    assert_true(tuned(fixture, &problem, USUAL).loo_rmse < 1e-4);
    problem.noise.fitted = false;
    assert_true(tuned(fixture, &problem, USUAL).loo_rmse < 1e-4);
    problem.noise.fitted = true;
    matrix_fill(problem.y, 7);
    assert_true(tuned(fixture, &problem, USUAL).noise < 1e-7);
    for (int64_t rows = 1; rows <= 3; rows++) {
        problem = posed(fixture, "rq + periodic", uniform_matrix(fixture, rows, 2), two_columns, 1);
        Tuning tuning = tuned(fixture, &problem, USUAL);
        assert_true(tuning.converged && isfinite(tuning.log_evidence) && tuning.noise > 0);
    }
}

static void a_hopeless_problem_gets_a_note(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem =
        posed(fixture, "~1 * linear", uniform_matrix(fixture, 20, 2), two_columns, 0);
    problem.noise.fitted = false;
    problem.literal = true;
    Tuning tuning = tuned(fixture, &problem, USUAL);
    assert_false(tuning.converged);
    assert_non_null(strstr(tuning.note, "not positive definite"));
    assert_string_equal(mercer_kernel_text(tuning.kernel), "1 * linear");
}

static bool stop(void *user, const char *stage, double fraction) {
    (void)user, (void)stage, (void)fraction;
    return false;
}

static void tuning_can_be_cancelled(void **state) {
    Fixture *fixture = *state;
    TuningProblem problem =
        posed(fixture, "rq(ard)", uniform_matrix(fixture, 30, 2), two_columns, 0.1);
    mercer_context_set_progress(fixture->context, stop, NULL);
    fixture->context->progress.stage = "tuning";
    Tuning tuning;
    assert_fails(fixture, tuning_run(fixture->context, &fixture->arena, &problem, USUAL, &tuning),
                 MERCER_CANCELLED, "tuning");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(units_and_origins_do_not_matter),
        TEST(the_result_pastes_back_with_nothing_left_to_tune),
        TEST(short_lengths_are_found),
        TEST(a_sample_does_not_hide_what_varies_between_its_rows),
        TEST(two_periods_are_found),
        TEST(idle_columns_are_irrelevant),
        TEST(a_warm_start_saves_evaluations),
        TEST(copies_of_rows_do_not_flatter),
        TEST(equal_inputs_are_held_out_together),
        TEST(targets_without_noise_or_variation_and_tiny_sets_survive),
        TEST(a_hopeless_problem_gets_a_note),
        TEST(tuning_can_be_cancelled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
