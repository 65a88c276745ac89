#include "operators.h"
#include "solve/qp/qp.h"

typedef enum Shape {
    CLASSES,
    REGRESSION,
    TWO_GROUPS
} Shape;

/* Every other row of x takes part. Two groups start from half of each bound. */
static QuadraticProgram pose(Fixture *f, Matrix x, Shape shape, double c, double **beta) {
    QuadraticProgram qp = {.count = x.rows / 2,
                           .copies = shape == CLASSES ? 1 : 2,
                           .tolerance = 1e-4,
                           .shrinking = true};
    int64_t variables = qp.copies * qp.count;
    int64_t *rows = arena_allocate(f->context, &f->arena, qp.count, sizeof *rows);
    uint8_t *groups = arena_allocate(f->context, &f->arena, variables, 1);
    double *targets = arena_allocate(f->context, &f->arena, 4 * variables, sizeof(double));
    double *lower = targets + variables, *upper = lower + variables;
    *beta = upper + variables;
    for (int64_t v = 0; v < variables; v++) {
        int64_t p = v % qp.count;
        rows[p] = 2 * p + 1;
        double signal = sin(matrix_get(x, rows[p], 0)) + (double)(p % 7 - 3) / 10;
        groups[v] = shape == CLASSES ? signal < 0 : v >= qp.count;
        double sign = groups[v] ? -1 : 1;
        targets[v] = shape == CLASSES ? sign : signal - (shape == REGRESSION) * sign / 10;
        *(groups[v] ? &lower[v] : &upper[v]) = sign * c * (double)(1 + p % 2);
        (*beta)[v] = shape == TWO_GROUPS && p % 3 == 0 ? sign * c / 2 : 0;
    }
    qp.rows = rows;
    qp.targets = targets;
    qp.lower = lower;
    qp.upper = upper;
    qp.groups = shape == TWO_GROUPS ? groups : NULL;
    return qp;
}

static void group_sums(const QuadraticProgram *qp, const double *beta, long double sums[2]) {
    sums[0] = sums[1] = 0;
    for (int64_t v = 0; v < qp->copies * qp->count; v++)
        sums[qp->groups ? qp->groups[v] : 0] += beta[v];
}

/* The optimality conditions, in long double on the whole of K. */
static void check_optimal(const QuadraticProgram *qp, Matrix k, const double *beta,
                          const QpReport *report) {
    int64_t variables = qp->copies * qp->count;
    long double objective = 0;
    for (int64_t v = 0; v < variables; v++) {
        long double sum = 0;
        for (int64_t w = 0; w < variables; w++)
            if (beta[w] != 0)
                sum +=
                    (long double)matrix_get(k, qp->rows[v % qp->count], qp->rows[w % qp->count]) *
                    beta[w];
        objective += beta[v] * (sum / 2 - qp->targets[v]);
        double excess =
            (double)(qp->targets[v] - sum) - report->offsets[qp->groups ? qp->groups[v] : 0];
        assert_true(beta[v] >= qp->lower[v] && beta[v] <= qp->upper[v]);
        assert_true(beta[v] == qp->upper[v] || excess <= 1.1 * qp->tolerance);
        assert_true(beta[v] == qp->lower[v] || excess >= -1.1 * qp->tolerance);
    }
    assert_true(report->gap <= qp->tolerance);
    assert_close(report->objective, (double)objective, 1e-6 * fabs(report->objective));
}

static void check_solve(Fixture *f, const char *kernel, Matrix x, Shape shape, double c,
                        bool float32) {
    double *beta;
    QuadraticProgram qp = pose(f, x, shape, c, &beta);
    Program *program = make_program(f, kernel, x);
    program->rough = true;
    Basis wide, narrow;
    assert_ok(f, basis_prepare(f->context, &f->arena, program, x, MERCER_FLOAT64, &wide));
    assert_ok(f, basis_prepare(f->context, &f->arena, program, x, MERCER_FLOAT32, &narrow));
    qp.backend = wide.backend;
    qp.float64 = wide.points;
    qp.float32 = float32 ? narrow.points : NULL;
    long double before[2], after[2];
    group_sums(&qp, beta, before);
    QpReport report;
    assert_ok(f, qp_solve(f->context, &qp, beta, NULL, &report));
    group_sums(&qp, beta, after);
    for (int group = 0; group < 2; group++)
        assert_close((double)(after[group] - before[group]), 0, 1e-10 * c);
    Operator k = make_operator(f, kernel, x);
    check_optimal(&qp, whole_matrix(f, &k), beta, &report);
    arena_release(&f->arena);
}

static void every_shape_of_problem_is_solved(void **state) {
    Fixture *f = *state;
    const char *const kernels[] = {"rbf(l=1)", "matern12(l=2) + linear",
                                   "sigmoid(gamma=0.5, coef0=-1)"};
    const int64_t sizes[] = {4, 34, 258, 1400};
    for (int trial = 0; trial < 36; trial++) {
        assert_ok(f, mercer_context_set_threads(f->context, 1 + trial % 2));
        check_solve(f, kernels[trial / 3 % 3],
                    random_matrix(f, MERCER_FLOAT64, sizes[trial / 9], 2 + trial % 4),
                    (Shape)(trial % 3), 3, trial % 5 > 0);
    }
}

static void low_rank_and_bad_scaling_do_not_stall_it(void **state) {
    Fixture *f = *state;
    const struct {
        const char *kernel;
        double unit, c;
    } cases[] = {
        {"linear", 1, 1e6}, {"linear", 1e4, 1}, {"poly(degree=3)", 10, 1}, {"rbf(l=30)", 1, 1e7}};
    for (int trial = 0; trial < 12; trial++) {
        Matrix x = random_matrix(f, MERCER_FLOAT64, 800, 3);
        for (int i = 0; i < x.rows; i++)
            matrix_set(x, i, 1, cases[trial / 3].unit * matrix_get(x, i, 1));
        check_solve(f, cases[trial / 3].kernel, x, (Shape)(trial % 3), cases[trial / 3].c, true);
    }
}

static void a_precomputed_kernel_and_repeated_rows_are_solved(void **state) {
    Fixture *f = *state;
    Matrix x = random_matrix(f, MERCER_FLOAT64, 600, 2);
    matrix_copy(matrix_rows(x, 0, 200), matrix_rows(x, 400, 200));
    Operator k = make_operator(f, "rbf(l=1)", x);
    check_solve(f, "precomputed", whole_matrix(f, &k), CLASSES, 10, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_shape_of_problem_is_solved),
                                       TEST(low_rank_and_bad_scaling_do_not_stall_it),
                                       TEST(a_precomputed_kernel_and_repeated_rows_are_solved)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
