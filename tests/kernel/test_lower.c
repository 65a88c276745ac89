#include "expressions.h"

static Program program_of(Fixture *fixture, const char *expression, int64_t columns) {
    return lowered(fixture, resolved(fixture, expression, no_rows(columns)), columns);
}

static double value_of(Fixture *fixture, const char *expression, Matrix x, Matrix z) {
    double value = NAN;
    Matrix out = mercer_matrix_float64(&value, 1, 1);
    assert_ok(fixture,
              mercer_kernel_gram(fixture->context, parsed(fixture, expression), &x, &z, &out));
    return value;
}

static void worked_values_come_out(void **state) {
    const struct {
        const char *expression;
        double value;
    } cases[] = {{"linear", 11},
                 {"linear(cov=[[2, 1], [1, 2]])", 32},
                 {"linear(cov=[[1, 1], [1, 1]])", 21},
                 {"linear(cov=[[0, 0], [0, 3]])", 24},
                 {"poly(degree=2, gamma=1, coef0=0)", 121},
                 {"poly", 144},
                 {"power(degree=0, coef0=-20)", 1},
                 {"power(degree=0.5, coef0=5)", 4},
                 {"rbf(sigma=2)", 0.36787944117144},
                 {"rbf(gamma=0.125)", 0.36787944117144},
                 {"rbf(gamma=[0.25, 0])", 0.36787944117144},
                 {"rbf(l=[inf, 1])", 0.13533528323661},
                 {"rbf(cov=[[2, 1], [1, 2]])", 0.26359713811573},
                 {"laplace_l2(sigma=2)", 0.24311673443421},
                 {"matern12(gamma=0.5)", 0.24311673443421},
                 {"laplace_l1(sigma=2)", 0.13533528323661},
                 {"rq(cov=[[4, 0], [0, 4]], alpha=2)", 4.0 / 9},
                 {"sigmoid(gamma=0.1, coef0=-1)", 0.09966799462496},
                 {"cosine", 11 / sqrt(125)},
                 {"tanimoto", 11.0 / 19},
                 {"additive_chi2", -5.0 / 3},
                 {"rbf(gamma=0) + laplace_l1(gamma=0) + chi2(gamma=0) + const", 4},
                 {"2 * 3", 6},
                 {"2 * (linear + 1) * 3 + 0 * linear + linear[1] * const(2)", 88}};
    Matrix u = mercer_matrix_float64((const double[]){1, 2}, 1, 2);
    Matrix v = mercer_matrix_float64((const double[]){3, 4}, 1, 2);
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_close(value_of(*state, cases[i].expression, u, v), cases[i].value, 1e-13);
}

static int tiles_used(Program program) {
    int height = 0;
    int most = 0;
    for (int i = 0; i < program.instruction_count; i++) {
        Operation operation = program.instructions[i].operation;
        height += operation == OPERATION_LEAF ? 1 : operation == OPERATION_SCALE ? 0 : -1;
        assert_true(height > 0);
        most = height > most ? height : most;
    }
    assert_int_equal(height, 1);
    return most;
}

static void the_stack_is_as_low_as_it_can_be(void **state) {
    const struct {
        const char *expression;
        int depth;
    } cases[] = {{"2 * linear * 3", 1},
                 {"2 * 3", 1},
                 {repeated(*state, 255, "linear + ", "1", ""), 2},
                 {repeated(*state, 32, "linear + poly * (", "1 + cosine", ")"), 2},
                 {"(linear + 1) * (poly + 1) + cosine", 3}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        Program program = program_of(*state, cases[i].expression, 2);
        assert_int_equal(program.stack_depth, cases[i].depth);
        assert_int_equal(tiles_used(program), cases[i].depth);
    }
}

static bool refuse_all(void *user, const Matrix *x, const Matrix *y, const Matrix *out) {
    (void)user, (void)x, (void)y, (void)out;
    return false;
}

static void only_known_kernels_are_called_mercer(void **state) {
    Fixture *fixture = *state;
    assert_true(program_of(fixture, "2 * poly * rbf(l=1) + tanimoto + 1", 2).known_mercer);
    const char *const others[] = {"linear + sigmoid(gamma=1)", "power * linear", "additive_chi2",
                                  "precomputed"};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(program_of(fixture, others[i], 2).known_mercer);
    assert_true(kernel_is_precomputed(parsed(fixture, "1 + 2 * precomputed")));
    assert_false(kernel_is_precomputed(parsed(fixture, "1 + rbf")));
    assert_false(kernel_has_callback(parsed(fixture, "1 + rbf")));

    mercer_kernel *kernel = NULL;
    assert_ok(fixture, mercer_kernel_from_callback(fixture->context, refuse_all, state, &kernel));
    assert_true(kernel_has_callback(owned(fixture, kernel)));
    Program program = lowered(fixture, kernel, 3);
    assert_false(program.known_mercer);
    assert_int_equal(program.leaves->depth, 3);
    assert_ptr_equal(program.leaves->user, state);
}

static void scales_that_overflow_are_refused(void **state) {
    Fixture *fixture = *state;
    Program program;
    assert_fails(fixture,
                 program_lower(fixture->context, &fixture->arena,
                               resolved(fixture, "rbf(l=1e-310)", no_rows(1)), 1, &program),
                 MERCER_NUMERICAL_ERROR, "l of rbf makes the kernel too narrow");
}

static void covariances_are_judged_in_any_units(void **state) {
    static const char *const CASES[][2] = {
        {"rbf(cov=[[2, 1], [0, 2]])", "symmetric, but its entries (0, 1) and (1, 0) differ"},
        {"rbf(cov=[[1e30, 0, 0], [0, 2e-30, 1e-30], [0, 0, 2e-30]])", "symmetric"},
        {"rbf(cov=[[1, 2], [2, 1]])", "positive definite"},
        {"rbf(cov=[[1e20, 1], [1, 1e-20]])", "singular"},
        {"matern32(cov=[[0]])", "singular"},
        {"linear(cov=[[1e20, 1.001], [1.001, 1e-20]])", "positive semi-definite"},
        {"linear(cov=[[0, 1e-30], [1e-30, 1]])", "positive semi-definite"},
        {"linear(cov=[[1, 1, 0], [1, 1, 1], [0, 1, 1]])", "positive semi-definite"},
        {"linear(cov=[[1, 0], [0, -1e-30]])", "positive semi-definite"}};
    Fixture *fixture = *state;
    mercer_kernel *kernel = NULL;
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_fails(fixture, mercer_kernel_parse(fixture->context, CASES[i][0], &kernel),
                     MERCER_INVALID_ARGUMENT, CASES[i][1]);
    Matrix u = mercer_matrix_float64((const double[]){1e10, 2e-10}, 1, 2);
    Matrix v = mercer_matrix_float64((const double[]){3e10, 4e-10}, 1, 2);
    assert_close(value_of(fixture, "rbf(cov=[[2e20, 1], [1, 2e-20]])", u, v), 0.26359713811573,
                 1e-13);
}

static double column_product(Matrix a, int64_t i, int64_t j) {
    double sum = 0;
    for (int64_t k = 0; k < a.rows; k++)
        sum += matrix_get(a, k, i) * matrix_get(a, k, j);
    return sum;
}

static void priors_of_every_rank_are_factored(void **state) {
    enum {
        N = 12
    };
    for (int64_t rank = 1; rank <= N; rank++) {
        Matrix root = random_matrix(*state, MERCER_FLOAT64, rank, N);
        char expression[N * N * 32];
        char *end = stpcpy(expression, "linear(cov=[[");
        for (int i = 0; i < N * N; i++)
            end += sprintf(end, "%s%.17g",
                           i % N ? ","
                           : i   ? "],["
                                 : "",
                           column_product(root, i / N, i % N));
        stpcpy(end, "]])");
        Matrix mixing =
            mercer_matrix_float64(program_of(*state, expression, N).leaves->mixing, N, N);
        for (int i = 0; i < N * N; i++)
            assert_close(column_product(mixing, i / N, i % N), column_product(root, i / N, i % N),
                         1e-13);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(worked_values_come_out),
                                       TEST(the_stack_is_as_low_as_it_can_be),
                                       TEST(only_known_kernels_are_called_mercer),
                                       TEST(scales_that_overflow_are_refused),
                                       TEST(covariances_are_judged_in_any_units),
                                       TEST(priors_of_every_rank_are_factored)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
