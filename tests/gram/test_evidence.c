#include "gram/evidence.h"
#include "gram/gradients.h"
#include "solve/inverse.h"
#include "solve/operators.h"

static const char *const KERNELS[] = {
    "matern52(l=[1, 2, 0.7])",
    "2 * rbf(l=1.5) + 0.3 * linear + const(value=0.5)",
    "0.7 * matern12(l=2) * periodic[1](period=1.3, l=2) + 0.2 * matern32[0, 2](l=[1, 3])",
    "rq(l=1, alpha=1.7) * (poly(degree=3, gamma=0.1, coef0=2) + laplace_l1(l=[2, 3, 4]))",
    "rbf(cov=[[2, 1, 0], [1, 2, 0.5], [0, 0.5, 1]]) + linear[0, 1](cov=[[2, 1], [1, 2]])",
    "chi2(gamma=0.4) + cosine + tanimoto + 0.01 * sigmoid(gamma=0.1) + 0.01 * power(degree=1.5)"};
enum {
    KERNEL_COUNT = sizeof KERNELS / sizeof *KERNELS
};
static const double STEP = 1e-5;

static Matrix positive_points(Fixture *f, int64_t rows) {
    Matrix x = random_matrix(f, MERCER_FLOAT64, rows, 3);
    for (int64_t k = 0; k < 3 * rows; k++)
        ((double *)x.data)[k] = 0.1 + 3 * draw_uniform(&f->draws);
    return x;
}

static EvidenceProblem random_problem(Fixture *f, const char *kernel, int64_t n, int64_t targets,
                                      int64_t terms) {
    double *noise = arena_allocate(f->context, &f->arena, n, sizeof(double));
    for (int64_t i = 0; i < n; i++)
        noise[i] = 0.5 + draw_uniform(&f->draws);
    Matrix x = positive_points(f, n);
    return (EvidenceProblem){make_program(f, kernel, x), x,
                             random_matrix(f, MERCER_FLOAT64, n, targets), noise,
                             random_matrix(f, MERCER_FLOAT64, n, terms)};
}

static Evidence evaluate(Fixture *f, const EvidenceProblem *problem, bool with_gradient) {
    Evidence evidence;
    assert_ok(f, evidence_evaluate(f->context, &f->arena, problem, with_gradient, &evidence));
    assert_true(evidence.definite);
    return evidence;
}

static void the_evidence_has_its_worked_value(void **state) {
    Fixture *f = *state;
    Matrix x = mercer_matrix_float64((double[]){0, 1}, 2, 1);
    EvidenceProblem problem = {make_program(f, "rbf(sigma=1)", x),
                               x,
                               mercer_matrix_float64((double[]){1, 0}, 2, 1),
                               (double[]){0.1, 0.1},
                               {.rows = 2}};
    assert_close(evaluate(f, &problem, false).likelihood.log_evidence, -2.405074157, 1e-9);
}

/* A flat prior is the limit of a wide one, apart from that prior's own density. */
static void a_constant_trend_is_a_very_large_constant_kernel(void **state) {
    Fixture *f = *state;
    EvidenceProblem flat = random_problem(f, "rbf(l=1)", 40, 2, 2);
    matrix_fill(flat.trend, 1); /* the second column adds nothing */
    EvidenceProblem wide = flat;
    wide.program = make_program(f, "rbf(l=1) + 1e7", flat.x);
    wide.trend.columns = 0;
    Evidence a = evaluate(f, &flat, true);
    Evidence b = evaluate(f, &wide, true);
    assert_close(a.likelihood.log_evidence, b.likelihood.log_evidence + log(2 * M_PI * 1e7), 1e-6);
    double total = 0;
    for (int i = 0; i < 40; i++) {
        assert_close(matrix_get(a.likelihood.alpha, i, 1), matrix_get(b.likelihood.alpha, i, 1),
                     1e-6);
        assert_close(a.precisions[i], b.precisions[i], 1e-6);
        total += matrix_get(b.likelihood.alpha, i, 1);
    }
    assert_close(matrix_get(a.likelihood.beta, 0, 1), 1e7 * total, 1e-6);
    assert_close(matrix_get(a.likelihood.beta, 1, 1), 0, 0);
}

/* The slope along a change of `unit` in one of the problem's numbers. */
static void check_slope(Fixture *f, const EvidenceProblem *problem, const double *number,
                        double unit, double slope) {
    double *changed = (double *)number;
    double original = *number;
    *changed = original + STEP * unit;
    double above = evaluate(f, problem, false).likelihood.log_evidence;
    *changed = original - STEP * unit;
    double below = evaluate(f, problem, false).likelihood.log_evidence;
    *changed = original;
    assert_close(slope, (above - below) / (2 * STEP), 1e-6 * (1 + fabs(slope)));
}

static void check_leaf(Fixture *f, const EvidenceProblem *problem, const Leaf *leaf,
                       const LeafGradient *g) {
    check_slope(f, problem, &leaf->a, 1, g->a);
    check_slope(f, problem, &leaf->b, 1, g->b);
    for (int64_t k = 0; k < leaf->scale_count; k++)
        check_slope(f, problem, &leaf->scales[k], leaf->scales[k], g->log_scales[k]);
    for (int64_t j = 0; leaf->periods && j < leaf->column_count; j++)
        check_slope(f, problem, &leaf->periods[j], leaf->periods[j], g->log_periods[j]);
    for (int64_t k = 0; leaf->mixing && k < leaf->depth * leaf->depth; k++)
        check_slope(f, problem, &leaf->mixing[k], 1, g->mixing[k]);
}

static void the_gradient_matches_finite_differences(void **state) {
    Fixture *f = *state;
    const int64_t sizes[] = {1, 7, 97, 301};
    for (int trial = 0; trial < 4 * KERNEL_COUNT; trial++) {
        int64_t n = sizes[trial / KERNEL_COUNT];
        assert_ok(f, mercer_context_set_threads(f->context, 1 + trial % 3));
        EvidenceProblem problem = random_problem(f, KERNELS[trial % KERNEL_COUNT], n, 1 + trial % 2,
                                                 n > 1 ? trial / 2 % 3 : 0);
        matrix_copy(matrix_rows(problem.x, 0, 1), matrix_rows(problem.x, n / 2, 1));
        Evidence evidence = evaluate(f, &problem, true);
        const Program *program = problem.program;
        for (int i = 0; i < program->leaf_count; i++)
            check_leaf(f, &problem, &program->leaves[i], &evidence.gradient.leaves[i]);
        for (int k = 0; k < program->instruction_count; k++)
            check_slope(f, &problem, &program->instructions[k].factor, 0.1,
                        0.1 * evidence.gradient.factors[k]);
        check_slope(f, &problem, &problem.noise[n - 1], 1, evidence.noise_gradient[n - 1]);
        arena_release(&f->arena);
    }
}

static void far_clusters_keep_the_gradient(void **state) {
    Fixture *f = *state;
    EvidenceProblem problem = random_problem(f, "matern32(l=[1, 2, 3])", 60, 1, 1);
    for (int i = 0; i < 60; i += 2)
        matrix_set(problem.x, i, 0, 1.7e9 + matrix_get(problem.x, i, 0));
    check_leaf(f, &problem, problem.program->leaves, evaluate(f, &problem, true).gradient.leaves);
}

static double weighted_sum(Fixture *f, const Basis *basis, Matrix x, Matrix w) {
    double sum = 0;
    assert_ok(f, basis_multiply(f->context, basis, &x, matrix_transposed(w),
                                mercer_matrix_float64(&sum, 1, 1)));
    return sum;
}

static void input_gradients_match_finite_differences(void **state) {
    Fixture *f = *state;
    for (int trial = 0; trial < KERNEL_COUNT; trial++) {
        Matrix y = positive_points(f, 203);
        Matrix x = positive_points(f, 11);
        Matrix w = random_matrix(f, MERCER_FLOAT64, x.rows, y.rows);
        w.row_stride *= trial % 2;
        Matrix gradient = positive_points(f, x.rows);
        Basis basis;
        assert_ok(f, basis_prepare(f->context, &f->arena, make_program(f, KERNELS[trial], y), y,
                                   MERCER_FLOAT64, &basis));
        assert_ok(f, basis_input_gradient(f->context, &basis, x, w, gradient));
        for (int k = 0; k < 3 * x.rows; k++) {
            Matrix row = matrix_rows(x, k / 3, 1);
            ((double *)x.data)[k] += 1e-7;
            double above = weighted_sum(f, &basis, row, matrix_rows(w, k / 3, 1));
            ((double *)x.data)[k] -= 2e-7;
            double below = weighted_sum(f, &basis, row, matrix_rows(w, k / 3, 1));
            ((double *)x.data)[k] += 1e-7;
            assert_close(matrix_get(gradient, k / 3, k % 3), (above - below) / 2e-7, 1e-5);
        }
    }
}

static void the_inverse_diagonal_needs_no_inverse(void **state) {
    Fixture *f = *state;
    EvidenceProblem problem = random_problem(f, "rbf(l=1)", 250, 1, 0);
    Operator k = make_operator(f, "rbf(l=1)", problem.x), a;
    assert_ok(f, operator_with_noise(f->context, &f->arena, &k, problem.noise, &a));
    Cholesky factor;
    bool definite;
    double diagonal[250];
    assert_ok(f, cholesky_factor(f->context, &f->arena, &a, MERCER_FLOAT64, &factor, &definite));
    assert_ok(f, cholesky_inverse_diagonal(f->context, &factor, diagonal));
    const double *expected = evaluate(f, &problem, true).precisions;
    for (int i = 0; i < 250; i++)
        assert_close(diagonal[i], expected[i], 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_evidence_has_its_worked_value),
                                       TEST(a_constant_trend_is_a_very_large_constant_kernel),
                                       TEST(the_gradient_matches_finite_differences),
                                       TEST(far_clusters_keep_the_gradient),
                                       TEST(input_gradients_match_finite_differences),
                                       TEST(the_inverse_diagonal_needs_no_inverse)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
