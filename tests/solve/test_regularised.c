#include "operators.h"
#include "solve/regularised.h"

typedef struct Answer {
    Matrix alpha, intercepts;
    SolveReport report;
} Answer;

static Answer solve(Fixture *f, Regularised problem, Matrix y) {
    Answer answer = {.alpha = random_matrix(f, MERCER_FLOAT64, y.rows, y.columns),
                     .intercepts = random_matrix(f, MERCER_FLOAT64, 1, y.columns)};
    assert_ok(f, regularised_solve(f->context, &problem, y, answer.alpha, answer.intercepts,
                                   &answer.report));
    return answer;
}

static const double *random_weights(Fixture *f, int64_t n) {
    Matrix weights = random_matrix(f, MERCER_FLOAT64, n, 1);
    for (int64_t i = 0; i < n; i++)
        matrix_set(weights, i, 0, exp(matrix_get(weights, i, 0)));
    return weights.data;
}

/* The bordered system of regularised.h for the last target, as n + 1 rows of n + 2 numbers. */
static long double *bordered(Fixture *f, Regularised problem, Matrix y) {
    int64_t n = y.rows;
    Matrix k = whole_matrix(f, problem.k);
    long double *rows = arena_allocate(f->context, &f->arena, (n + 1) * (n + 2), sizeof *rows);
    for (int64_t i = 0; i < n; i++) {
        long double *row = rows + i * (n + 2);
        for (int64_t j = 0; j < n; j++)
            row[j] = matrix_get(k, i, j);
        row[i] += problem.lambda / (problem.weights ? problem.weights[i] : 1);
        row[n] = rows[n * (n + 2) + i] = problem.intercept;
        row[n + 1] = matrix_get(y, i, y.columns - 1);
    }
    rows[n * (n + 2) + n] = !problem.intercept;
    return rows;
}

static double unknown(const Answer *answer, int64_t i) {
    int64_t last = answer->alpha.columns - 1;
    return i < answer->alpha.rows ? matrix_get(answer->alpha, i, last)
                                  : matrix_get(answer->intercepts, 0, last);
}

static void check_equations(Fixture *f, Regularised problem, Matrix y, const Answer *answer,
                            double tolerance) {
    int64_t n = y.rows;
    const long double *rows = bordered(f, problem, y);
    for (int64_t i = 0; i <= n; i++) {
        long double sum = 0;
        for (int64_t j = 0; j <= n; j++)
            sum += rows[i * (n + 2) + j] * unknown(answer, j);
        assert_close((double)sum, (double)rows[i * (n + 2) + n + 1], tolerance);
    }
}

static void direct_methods_match_long_double(void **state) {
    Fixture *f = *state;
    const int64_t n = 60;
    for (int trial = 0; trial < 8; trial++) {
        bool indefinite = trial & 4;
        Operator k = make_operator(f, indefinite ? "sigmoid(gamma=1, coef0=-1)" : "rbf(l=2)",
                                   random_matrix(f, MERCER_FLOAT64, n, 3));
        Regularised problem = {&k, trial & 1 ? random_weights(f, n) : NULL, 0.05, trial & 2};
        Matrix y = random_matrix(f, MERCER_FLOAT64, n, 1 + 3 * trial);
        Answer answer = solve(f, problem, y);
        assert_int_equal(answer.report.method, indefinite ? METHOD_SPECTRAL : METHOD_CHOLESKY);
        assert_int_equal(answer.report.spectrum.dropped, 0);
        long double *rows = bordered(f, problem, y);
        eliminate(rows, n + 1);
        for (int64_t i = 0; i <= n; i++) {
            double expected = (double)rows[i * (n + 2) + n + 1];
            assert_close(unknown(&answer, i), expected, 1e-8 * (1 + fabs(expected)));
        }
    }
}

static void refinement_reaches_float64_accuracy(void **state) {
    Fixture *f = *state;
    const int64_t n = 1400;
    Operator k = make_operator(f, "rbf(l=2)", random_matrix(f, MERCER_FLOAT64, n, 5));
    for (int trial = 0; trial < 4; trial++) {
        Regularised problem = {&k, trial & 1 ? random_weights(f, n) : NULL, 0.1, trial & 2};
        Matrix y = random_matrix(f, MERCER_FLOAT64, n, 1 + trial);
        if (trial == 3)
            matrix_fill(matrix_columns(y, 1, 1), 7); /* nothing is left of it to solve for */
        Answer answer = solve(f, problem, y);
        assert_int_equal(answer.report.method, METHOD_REFINED);
        assert_in_range(answer.report.steps, 2, 6);
        assert_true(answer.report.residual > 0 && answer.report.residual < 1e-11);
        check_equations(f, problem, y, &answer, 1e-9);
    }
}

static void what_float32_cannot_do_falls_back_to_float64(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 1400, 5);
    const struct {
        const char *kernel;
        double lambda, tolerance;
    } cases[] = {{"rbf(l=2)", 1e-7, 1e-4},
                 {"1e60 * rbf(l=2)", 1e59, 1e-9},
                 {"1e-60 * rbf(l=2)", 1e-61, 1e-9}};
    for (int i = 0; i < 3; i++) {
        Operator k = make_operator(f, cases[i].kernel, x);
        Regularised problem = {&k, NULL, cases[i].lambda, false};
        Matrix y = random_matrix(f, MERCER_FLOAT64, x.rows, 1);
        Answer answer = solve(f, problem, y);
        assert_int_equal(answer.report.method, METHOD_CHOLESKY);
        check_equations(f, problem, y, &answer, cases[i].tolerance);
    }
}

/* Without a penalty, two copies of a point share the coefficient for their weighted mean. */
static void repeated_rows_get_the_least_squares_answer(void **state) {
    Fixture *f = *state;
    const double x[] = {0, 0, 100, 200};
    const double y[] = {1, 5, 7, 1};
    const double weights[] = {3, 1, 1, 1};
    Operator k = make_operator(f, "rbf(l=1)", mercer_matrix_float64(x, 4, 1));
    for (int intercept = 0; intercept < 2; intercept++) {
        Answer answer =
            solve(f, (Regularised){&k, weights, 0, intercept}, mercer_matrix_float64(y, 4, 1));
        double b = intercept ? (2.0 + 7 + 1) / 3 : 0;
        assert_int_equal(answer.report.spectrum.dropped, 1);
        assert_close(unknown(&answer, 4), b, 1e-13);
        assert_close(unknown(&answer, 0), (2 - b) * 3 / 4, 1e-13);
        assert_close(unknown(&answer, 1), (2 - b) / 4, 1e-13);
        assert_close(unknown(&answer, 2), 7 - b, 1e-13);
    }
}

static void each_method_checks_the_memory_it_needs(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 2000, 2);
    Matrix y = random_matrix(f, MERCER_FLOAT64, x.rows, 1);
    Matrix alpha = random_matrix(f, MERCER_FLOAT64, x.rows, 1);
    Matrix b = random_matrix(f, MERCER_FLOAT64, 1, 1);
    Operator k = make_operator(f, "rbf(l=2)", x);
    SolveReport report;
    mercer_context_set_memory(f->context, 15000000);
    assert_int_equal(solve(f, (Regularised){&k, NULL, 1, true}, y).report.method, METHOD_REFINED);
    Regularised singular = {&k, NULL, 0, true};
    assert_fails(f, regularised_solve(f->context, &singular, y, alpha, b, &report),
                 MERCER_OUT_OF_MEMORY, "float64 solve on 2000 rows");
    mercer_context_set_memory(f->context, 50000000);
    assert_fails(f, regularised_solve(f->context, &singular, y, alpha, b, &report),
                 MERCER_OUT_OF_MEMORY, "eigendecomposition on 2000 rows");
}

static void overflowing_eigenvalues_are_not_taken_for_zeros(void **state) {
    Fixture *f = *state;
    Operator k = make_operator(f, "1e308 * const", random_matrix(f, MERCER_FLOAT64, 5, 1));
    Matrix y = random_matrix(f, MERCER_FLOAT64, 5, 1);
    Matrix alpha = random_matrix(f, MERCER_FLOAT64, 5, 1);
    Matrix b = random_matrix(f, MERCER_FLOAT64, 1, 1);
    SolveReport report;
    assert_fails(f, regularised_solve(f->context, &(Regularised){.k = &k}, y, alpha, b, &report),
                 MERCER_NUMERICAL_ERROR, "eigenvalues of K overflow");
}

static bool check_stages(void *user, const char *stage, double fraction) {
    const char **open = user;
    if (*open)
        assert_string_equal(stage, *open);
    *open = fraction < 1 ? stage : NULL;
    return true;
}

static void a_method_that_gives_up_ends_its_stage(void **state) {
    Fixture *f = *state;
    Operator k = make_operator(f, "linear", random_matrix(f, MERCER_FLOAT64, 20, 2));
    const char *open = NULL;
    mercer_context_set_progress(f->context, check_stages, (void *)&open);
    Answer answer =
        solve(f, (Regularised){&k, NULL, 0, false}, random_matrix(f, MERCER_FLOAT64, 20, 1));
    assert_int_not_equal(answer.report.method, METHOD_CHOLESKY);
    assert_null(open);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(direct_methods_match_long_double),
                                       TEST(refinement_reaches_float64_accuracy),
                                       TEST(what_float32_cannot_do_falls_back_to_float64),
                                       TEST(repeated_rows_get_the_least_squares_answer),
                                       TEST(a_method_that_gives_up_ends_its_stage),
                                       TEST(overflowing_eigenvalues_are_not_taken_for_zeros),
                                       TEST(each_method_checks_the_memory_it_needs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
