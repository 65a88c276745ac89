/* The conformance suite holds the values to a reference. These tests cover what lies above the
 * engine: batches, many right-hand sides, arguments, progress and cancellation. */
#include "backend/backend.h"
#include "support.h"

static void destroy_kernel(void *kernel) {
    mercer_kernel_destroy(kernel);
}

static const mercer_kernel *parse(Fixture *f, const char *expression) {
    mercer_kernel *kernel;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    assert_ok(f, arena_adopt(f->context, &f->arena, kernel, destroy_kernel));
    return kernel;
}

static Matrix gram(Fixture *f, const char *expression, Matrix x, const Matrix *y) {
    Matrix k = random_matrix(f, MERCER_FLOAT64, x.rows, y ? y->rows : x.rows);
    assert_ok(f, mercer_kernel_gram(f->context, parse(f, expression), &x, y, &k));
    return k;
}

static void kernels_have_their_worked_values(void **state) {
    const struct {
        const char *expression;
        double value;
    } cases[] = {{"linear", 11},
                 {"linear(cov=[[2, 1], [1, 2]])", 32},
                 {"poly(degree=2, gamma=1, coef0=0)", 121},
                 {"poly", 144},
                 {"rbf(sigma=2)", 0.36787944117144},
                 {"rbf(cov=[[2, 1], [1, 2]])", 0.26359713811573},
                 {"laplace_l2(l=2)", 0.24311673443421},
                 {"laplace_l1(l=2)", 0.13533528323661},
                 {"sigmoid(gamma=0.1, coef0=-1)", 0.09966799462496},
                 {"cosine", 11 / sqrt(125)},
                 {"tanimoto", 11.0 / 19}};
    Matrix u = mercer_matrix_float64((double[]){1, 2}, 1, 2);
    Matrix v = mercer_matrix_float64((double[]){3, 4}, 1, 2);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_close(matrix_get(gram(*state, cases[i].expression, u, &v), 0, 0), cases[i].value,
                     1e-14 * fmax(1, cases[i].value));
}

static void unix_times_keep_their_distances(void **state) {
    const double t = 1.7e9;
    const double expected[] = {1, 0.6065306597126, 0.1353352832366, 0.0111089965382};
    Matrix k = gram(*state, "rbf(gamma=0.5)",
                    mercer_matrix_float64((double[]){t, t + 1, t + 2, t + 3}, 4, 1), NULL);
    for (int j = 0; j < 4; j++)
        assert_close(matrix_get(k, 0, j), expected[j], 1e-13);
    k = gram(*state, "rbf(gamma=0.5)", mercer_matrix_float64((double[]){0, 1, t, t + 1}, 4, 1),
             NULL);
    assert_close(matrix_get(k, 0, 1), expected[1], 1e-13);
    assert_close(matrix_get(k, 2, 3), expected[1], 1e-13);
}

/* All ones, with eigenvalues 0, 0 and 3. On the Euclidean distance it would be indefinite. */
static void periodic_sums_over_columns(void **state) {
    Matrix k = gram(*state, "periodic(l=1, period=1)",
                    mercer_matrix_float64((double[]){0, 0, 1, 0, 0, 1}, 3, 2), NULL);
    for (int i = 0; i < 9; i++)
        assert_close(matrix_get(k, i / 3, i % 3), 1, 0);
}

static void check_product(Fixture *f, int64_t m, int64_t n, int64_t t, Precision precision) {
    Matrix y = random_matrix(f, precision, n, 3);
    Matrix x = m ? random_matrix(f, precision, m, 3) : y;
    Matrix v = matrix_transposed(random_matrix(f, precision, t, n));
    Matrix out = random_matrix(f, precision, x.rows, t);
    assert_ok(f, mercer_kernel_matvec(f->context, parse(f, "matern52(l=2)"), &x, m ? &y : NULL, &v,
                                      &out));
    for (int64_t i = x.rows - 1; i >= 0; i -= 1 + x.rows / 37) {
        Matrix k = gram(f, "matern52(l=2)", matrix_rows(x, i, 1), &y);
        for (int64_t c = 0; c < t; c++) {
            long double sum = 0;
            for (int64_t j = 0; j < n; j++)
                sum += (long double)matrix_get(k, 0, j) * matrix_get(v, j, c);
            assert_close(matrix_get(out, i, c), (double)sum, 500 * precision_epsilon(precision));
        }
    }
}

static void products_hold_across_blocks_and_batches(void **state) {
    for (Precision precision = MERCER_FLOAT64; precision <= MERCER_FLOAT32; precision++) {
        check_product(*state, 0, 1, MAX_FUSED_COLUMNS + 1, precision);
        check_product(*state, 0, 769, MAX_FUSED_COLUMNS + 1, precision);
        check_product(*state, 0, 1600, 70, precision);
        check_product(*state, 1, 800, MAX_FUSED_COLUMNS + 1, precision);
        check_product(*state, 769, 1537, 70, precision);
        check_product(*state, 40000, 5, 2, precision);
        check_product(*state, 40000, 5, MAX_FUSED_COLUMNS + 1, precision);
    }
}

static void bad_arguments_are_named(void **state) {
    Fixture *f = *state;
    const mercer_kernel *rbf = parse(f, "rbf");
    Matrix x = random_matrix(f, MERCER_FLOAT64, 4, 2);
    Matrix y = random_matrix(f, MERCER_FLOAT64, 3, 3);
    Matrix k = random_matrix(f, MERCER_FLOAT64, 4, 4);
    mercer_status invalid = MERCER_INVALID_ARGUMENT;
    assert_fails(f, mercer_kernel_gram(f->context, rbf, &x, &y, &k), invalid,
                 "x has 2 columns, but y has 3");
    assert_fails(f, mercer_kernel_gram(f->context, rbf, &x, NULL, &y), invalid, "must be 4 x 4");
    assert_fails(f, mercer_kernel_matvec(f->context, rbf, &x, NULL, &y, &k), invalid,
                 "v has 3 rows");
    assert_fails(f, mercer_kernel_gram(f->context, parse(f, "precomputed"), &x, NULL, &k), invalid,
                 "square");
    matrix_set(x, 2, 1, -1);
    assert_fails(f, mercer_kernel_gram(f->context, parse(f, "chi2(gamma=1)"), &x, NULL, &k),
                 invalid, "negative");
    matrix_set(x, 2, 1, 1e9);
    assert_fails(f, mercer_kernel_gram(f->context, parse(f, "poly(degree=40)"), &x, NULL, &k),
                 MERCER_NUMERICAL_ERROR, "overflows");
    matrix_set(x, 2, 1, NAN);
    assert_fails(f, mercer_kernel_gram(f->context, rbf, &x, NULL, &k), invalid,
                 "NaN at row 2, column 1");
}

static bool stop_midway(void *user, const char *stage, double fraction) {
    (void)stage;
    *(double *)user = fraction;
    return fraction == 0;
}

static void a_long_product_can_be_cancelled(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 300000, 1);
    Matrix out = random_matrix(f, MERCER_FLOAT64, x.rows, 1);
    double fraction = 0;
    mercer_context_set_progress(f->context, stop_midway, &fraction);
    assert_fails(f, mercer_kernel_matvec(f->context, parse(f, "rbf"), &x, NULL, &x, &out),
                 MERCER_CANCELLED, "cancelled while multiplying");
    assert_true(fraction > 0 && fraction < 1);
}

/* Each term's packed rows fit the budget, but not those of all eight. */
static void the_terms_of_a_kernel_share_the_memory_budget(void **state) {
    Fixture *f = *state;
    const mercer_kernel *kernel = parse(f, "rbf + rbf + rbf + rbf + rbf + rbf + rbf + rbf");
    Matrix x = random_matrix(f, MERCER_FLOAT64, 8000, 20);
    Matrix few = matrix_rows(x, 0, 3);
    Matrix expected = gram(f, "8 * rbf", x, &few);
    Matrix k = random_matrix(f, MERCER_FLOAT64, x.rows, few.rows);
    mercer_context_set_memory(f->context, 5000000);
    Matrix transposed = matrix_transposed(k);
    assert_fails(f, mercer_kernel_gram(f->context, kernel, &few, &x, &transposed),
                 MERCER_OUT_OF_MEMORY, "each of the kernel's terms");
    /* The first argument is packed in batches, which shrink to fit. */
    assert_ok(f, mercer_kernel_gram(f->context, kernel, &x, &few, &k));
    for (int64_t i = 0; i < x.rows; i++)
        assert_close(matrix_get(k, i, 2), matrix_get(expected, i, 2), 1e-13);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(kernels_have_their_worked_values), TEST(unix_times_keep_their_distances),
        TEST(periodic_sums_over_columns),       TEST(products_hold_across_blocks_and_batches),
        TEST(bad_arguments_are_named),          TEST(the_terms_of_a_kernel_share_the_memory_budget),
        TEST(a_long_product_can_be_cancelled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
