#include "operators.h"
#include "solve/cholesky.h"

/* The worst entry of A x - b, summed in long double. */
static double worst_residual(Matrix a, Matrix x, Matrix b) {
    double worst = 0;
    for (int64_t i = 0; i < b.rows; i++) {
        for (int64_t j = 0; j < b.columns; j++) {
            long double sum = -matrix_get(b, i, j);
            for (int64_t k = 0; k < b.rows; k++)
                sum += (long double)matrix_get(a, i, k) * matrix_get(x, k, j);
            worst = fabsl(sum) <= worst ? worst : (double)fabsl(sum);
        }
    }
    return worst;
}

static void check_solve(Fixture *f, int64_t n, int64_t columns, Precision precision) {
    Operator k = make_operator(f, "matern32(l=1)", random_matrix(f, MERCER_FLOAT64, n, 4));
    Operator a;
    assert_ok(f, operator_shifted(f->context, &f->arena, &k, NULL, 0.5, &a));
    Cholesky factor;
    bool definite;
    assert_ok(f, cholesky_factor(f->context, &f->arena, &a, precision, &factor, &definite));
    assert_true(definite);
    Matrix b = random_matrix(f, MERCER_FLOAT64, n, columns);
    Matrix x = random_matrix(f, MERCER_FLOAT64, n, columns);
    assert_ok(f, cholesky_solve(f->context, &factor, b, x));
    assert_close(worst_residual(whole_matrix(f, &a), x, b), 0, 1000 * precision_epsilon(precision));
    arena_release(&f->arena);
}

static void solves_at_sizes_around_every_block_edge(void **state) {
    Fixture *f = *state;
    const int64_t sizes[] = {
        1, 2, 17, 96, 97, 200, PANEL_WIDTH, PANEL_WIDTH + 1, 2 * PANEL_WIDTH + 35};
    for (int i = 0; i < (int)(sizeof sizes / sizeof *sizes); i++) {
        assert_ok(f, mercer_context_set_threads(f->context, 1 + i % 5));
        check_solve(f, sizes[i], 1, MERCER_FLOAT64);
        check_solve(f, sizes[i], 1, MERCER_FLOAT32);
        check_solve(f, sizes[i], sizes[i] < 300 ? 40 : 3, i % 2 ? MERCER_FLOAT32 : MERCER_FLOAT64);
    }
}

static void a_repeated_row_is_never_definite(void **state) {
    Fixture *f = *state;
    for (int trial = 0; trial < 40; trial++) {
        Matrix x = random_matrix(f, MERCER_FLOAT64, 30 + 7 * trial, 6);
        matrix_copy(matrix_rows(x, trial, 1), matrix_rows(x, x.rows - 1, 1));
        Operator k = make_operator(f, "rbf(l=1)", x);
        Cholesky factor;
        bool definite;
        assert_ok(f,
                  cholesky_factor(f->context, &f->arena, &k,
                                  trial % 2 ? MERCER_FLOAT32 : MERCER_FLOAT64, &factor, &definite));
        assert_false(definite);
    }
}

static void a_failed_factor_solves_with_the_rows_before_the_failure(void **state) {
    Fixture *f = *state;
    const int64_t places[] = {1, 40, 48, 101, PANEL_WIDTH, PANEL_WIDTH + 20};
    Matrix x = random_matrix(f, MERCER_FLOAT64, PANEL_WIDTH + 30, 8);
    Operator points = make_operator(f, "laplace_l1(l=3)", x);
    Matrix a = whole_matrix(f, &points);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        int64_t size = places[i];
        matrix_set(a, size, size, 1e-6);
        Operator k = make_operator(f, "precomputed", a);
        Cholesky factor;
        bool definite;
        assert_ok(f,
                  cholesky_factor(f->context, &f->arena, &k, MERCER_FLOAT64, &factor, &definite));
        assert_false(definite);
        assert_int_equal(factor.size, size);
        Matrix b = random_matrix(f, MERCER_FLOAT64, size, 1);
        Matrix solution = random_matrix(f, MERCER_FLOAT64, size, 1);
        assert_ok(f, cholesky_solve(f->context, &factor, b, solution));
        assert_close(worst_residual(a, solution, b), 0, 1e-12);
        matrix_set(a, size, size, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_failed_factor_solves_with_the_rows_before_the_failure),
        TEST(solves_at_sizes_around_every_block_edge), TEST(a_repeated_row_is_never_definite)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
