#include "base/selection.h"
#include "solve/least_squares/methods.h"

/* Entries of a sparse design, zeros included, up to which it is worth expanding for a factor. */
static const double MOST_EXPANDED = 0x1p24;

/* Takes rows (f(inner centre), v) to rows (f(outer centre), basis v). */
static mercer_status lift(mercer_context *context, Arena *arena, Matrix basis,
                          const double *inner_centre, Matrix *m) {
    Matrix inner = *m;
    TRY(zeros(context, arena, 1 + basis.rows, inner.columns, m));
    matrix_copy(matrix_rows(inner, 0, 1), matrix_rows(*m, 0, 1));
    TRY(add_product(context, -1, mercer_matrix_float64(inner_centre, 1, basis.columns),
                    later_rows(inner), matrix_rows(*m, 0, 1)));
    return add_product(context, 1, basis, later_rows(inner), later_rows(*m));
}

mercer_status solve_within(mercer_context *context, Arena *arena, const LeastSquares *problem,
                           const double *centre, Matrix basis, Estimate *estimate) {
    Matrix mixing, mixed, kept;
    TRY(zeros(context, arena, 1 + basis.rows, basis.columns, &mixing));
    matrix_copy(basis, later_rows(mixing));
    TRY(zeros(context, arena, problem->y.rows, basis.columns, &mixed));
    TRY(design_multiply(context, &problem->design, centre, mixing, mixed));
    int64_t row, column;
    if (matrix_find_nonfinite(mixed, &row, &column))
        return design_explain_overflow(context, &problem->design);
    LeastSquares inner = *problem;
    inner.design = design_of_columns(mixed);
    TRY(solve_primal(context, arena, &inner, estimate));

    TRY(lift(context, arena, basis, estimate->centre, &estimate->theta));
    TRY(lift(context, arena, basis, estimate->centre, &estimate->factor));
    TRY(matrix_duplicate(context, arena, mercer_matrix_float64(centre, 1, basis.rows), &kept));
    estimate->centre = kept.data;
    for (int64_t j = 0; j < problem->y.columns; j++)
        for (int64_t k = 0; k < basis.rows; k++)
            estimate->targets[j].intercept -= centre[k] * *entry(estimate->theta, k + 1, j);
    return MERCER_OK;
}

/* Takes the lambdas that suit the problem without its bounds. */
static mercer_status solve_nonnegative_tuned(mercer_context *context, Arena *arena,
                                             LeastSquares problem, Estimate *estimate) {
    double *lambdas;
    problem.nonnegative = false;
    TRY(least_squares_solve(context, arena, &problem, estimate));
    ALLOCATE(context, arena, lambdas, problem.y.columns);
    for (int64_t j = 0; j < problem.y.columns; j++)
        lambdas[j] = estimate->targets[j].lambda;
    problem.lambdas = lambdas;
    return solve_nonnegative(context, arena, &problem, estimate);
}

static mercer_status solve(mercer_context *context, Arena *arena, const LeastSquares *problem,
                           Estimate *estimate) {
    if (problem->nonnegative && !problem->lambdas)
        return solve_nonnegative_tuned(context, arena, *problem, estimate);
    if (problem->nonnegative)
        return solve_nonnegative(context, arena, problem, estimate);
    if (problem->prior.data) {
        Summary summary;
        TRY(summary_begin(context, arena, problem, &summary));
        return solve_within(context, arena, problem, summary.rows.x_centre, problem->prior,
                            estimate);
    }
    if (design_is_sparse(&problem->design) && problem->lambdas && !problem->wants_alpha &&
        (double)problem->design.width * (double)problem->y.rows > MOST_EXPANDED) {
        TRY(solve_iteratively(context, arena, problem, estimate));
        if (estimate->theta.data)
            return MERCER_OK;
    }
    return problem->design.width > problem->y.rows
               ? solve_dual(context, arena, problem, estimate)
               : solve_primal(context, arena, problem, estimate);
}

/* A row of weight 0 may hold anything. Where rows are transformed before they are weighted, it
 * could overflow, so one that has weight stands in for it. */
static mercer_status hide_weightless_rows(mercer_context *context, Arena *arena,
                                          LeastSquares *problem) {
    Matrix *x = &problem->design.x;
    const double *weights = problem->weights;
    if (!weights || !(problem->design.map || problem->prior.data || x->columns > x->rows))
        return MERCER_OK;
    int64_t *indices, stand_in = 0, hidden = 0;
    ALLOCATE(context, arena, indices, x->rows);
    while (weights[stand_in] == 0)
        stand_in++;
    for (int64_t i = 0; i < x->rows; i++) {
        indices[i] = weights[i] > 0 ? i : stand_in;
        hidden += weights[i] == 0;
    }
    if (hidden == 0)
        return MERCER_OK;
    TRY(matrix_check_input(context, "x", x));
    return matrix_gather(context, arena, *x, (Selection){indices, x->rows}, select_all(x->columns),
                         x);
}

mercer_status least_squares_solve(mercer_context *context, Arena *arena,
                                  const LeastSquares *problem, Estimate *estimate) {
    LeastSquares seen = *problem;
    TRY(hide_weightless_rows(context, arena, &seen));
    TRY(solve(context, arena, &seen, estimate));
    int64_t row, column;
    if (matrix_find_nonfinite(estimate->theta, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the weights overflow: rescale the data");
    return MERCER_OK;
}
