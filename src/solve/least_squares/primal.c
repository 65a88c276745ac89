/* The primal solve, in O(n p^2 + p^3) time and O(p^2) memory. */
#include "solve/least_squares/methods.h"

/* The columns of a factor that the penalty acts on. */
static Matrix penalised_part(const Summary *summary, Matrix f) {
    return summary->rows.intercept ? later_columns(f) : f;
}

/* One factor serves every lambda: once its columns are orthogonal in w, with squared norms m,
 * raising lambda by r shrinks each by 1 / (1 + r m). */
static mercer_status prepare(mercer_context *context, Arena *arena, Summary *summary,
                             const double *lambdas, Estimate *estimate) {
    int64_t targets = summary->cross.rows, constant = summary->rows.intercept;
    double least = INFINITY, greatest = 0, *squares, weight = *entry(summary->gram, 0, 0);
    for (int64_t j = 0; j < targets; j++) {
        least = fmin(least, lambdas[j]);
        greatest = fmax(greatest, lambdas[j]);
    }
    Factor factor;
    TRY(summary_factor(context, arena, summary, least, &factor));
    Matrix part = penalised_part(summary, factor.f);
    if (greatest > least) {
        TRY(factor_diagonalise(context, arena, part, greatest, &squares));
    } else {
        ALLOCATE(context, arena, squares, part.columns);
        for (int64_t i = 1; i < part.rows; i++)
            for (int64_t k = 0; k < part.columns; k++)
                squares[k] += *entry(part, i, k) * *entry(part, i, k);
    }

    *estimate = (Estimate){.factor = factor.f,
                           .method = summary->triangle.data ? "QR" : "Cholesky",
                           .rank = part.columns,
                           .deficient = part.columns < part.rows - 1,
                           .condition = sqrt(factor.condition)};
    ALLOCATE(context, arena, estimate->targets, targets);
    TRY(zeros(context, arena, targets, factor.f.columns, &estimate->shrinkage));
    matrix_fill(estimate->shrinkage, 1);
    for (int64_t j = 0; j < targets; j++) {
        TargetFit *fit = &estimate->targets[j];
        fit->lambda = lambdas[j];
        fit->freedom = (double)factor.f.columns;
        fit->log_determinant = factor.log_determinant - (constant ? log(weight) : 0) -
                               (double)part.columns * log(fit->lambda);
        for (int64_t k = 0; k < part.columns; k++) {
            double growth = (fit->lambda - least) * fmax(squares[k], 0);
            *entry(estimate->shrinkage, j, constant + k) = 1 / (1 + growth);
            fit->freedom -= fit->lambda * squares[k] / (1 + growth);
            fit->log_determinant += log1p(growth);
        }
        fit->total_squares = *entry(summary->squares, j, 0) -
                             (constant ? pow(*entry(summary->cross, j, 0), 2) / weight : 0);
    }
    return MERCER_OK;
}

/* The factor at lambda = 0 has the reciprocals of the features' singular values for its own. */
static mercer_status choose_lambdas(mercer_context *context, Arena *arena, Summary *summary,
                                    double *lambdas) {
    const LeastSquares *problem = summary->problem;
    Estimate plain;
    Iterate iterate;
    TRY(prepare(context, arena, summary, lambdas, &plain));
    TRY(refine(context, arena, summary, &plain, &iterate));
    double trace = 0, *eigenvalues, *unexplained;
    for (int64_t k = 1; k < summary->gram.rows; k++)
        trace += *entry(summary->gram, k, k);
    Matrix part = penalised_part(summary, plain.factor), projections;
    TRY(factor_diagonalise(context, arena, part, trace, &eigenvalues));
    for (int64_t k = 0; k < part.columns; k++)
        eigenvalues[k] = 1 / fmax(eigenvalues[k], 1 / trace);
    TRY(product(context, arena, summary->cross, part, &projections));
    RidgePath path = {part.columns, eigenvalues, projections,
                      .count = count_rows(problem->weights, problem->y.rows),
                      .intercept = problem->intercept};
    ALLOCATE(context, arena, unexplained, projections.rows);
    for (int64_t j = 0;
         path.count.observations > (double)plain.factor.columns && j < projections.rows; j++)
        unexplained[j] = plain.targets[j].residual_squares;
    path.unexplained = unexplained;
    return problem->choose(context, problem->chooser, &path, lambdas);
}

/* alpha = W (y - f) / lambda. Where nothing is left of y - f to divide, alpha is the solution of
 * least norm of Phi' alpha = w: W Phi times the inverse Gram matrix times w. */
static mercer_status find_alpha(mercer_context *context, Arena *arena, Summary *summary,
                                Iterate iterate, Estimate *estimate) {
    const LeastSquares *problem = summary->problem;
    int64_t n = problem->y.rows, targets = problem->y.columns, used = 0;
    for (int64_t i = 0; i < n; i++)
        used += !problem->weights || problem->weights[i] > 0;
    Factor plain = {0};
    Matrix m, along;
    bool *divides;
    ALLOCATE(context, arena, divides, targets);
    TRY(matrix_duplicate(context, arena, iterate.theta, &m));
    for (int64_t j = 0; j < targets; j++) {
        bool penalised = estimate->targets[j].lambda > 0;
        if (!plain.f.data && (!penalised || used <= m.columns))
            TRY(summary_factor(context, arena, summary, 0, &plain));
        divides[j] = penalised && plain.f.columns < used;
        if (divides[j])
            continue;
        Matrix row = matrix_rows(m, j, 1);
        TRY(product(context, arena, later_columns(row), later_rows(plain.f), &along));
        matrix_fill(row, 0);
        TRY(add_product(context, 1, along, matrix_transposed(plain.f), row));
    }
    TRY(zeros(context, arena, n, targets, &estimate->alpha));
    TRY(design_multiply(context, &problem->design, summary->rows.x_centre, matrix_transposed(m),
                        estimate->alpha));
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < targets; j++) {
            double *alpha = entry(estimate->alpha, i, j);
            if (divides[j])
                *alpha = (matrix_get(problem->y, i, j) - summary->rows.y_centre[j] - *alpha) /
                         estimate->targets[j].lambda;
            *alpha *= problem->weights ? problem->weights[i] : 1;
        }
    }
    return MERCER_OK;
}

/* Moves the estimate from the rough centre to the mean. */
static mercer_status finish(mercer_context *context, Arena *arena, const Summary *summary,
                            Iterate iterate, Estimate *estimate) {
    int64_t width = summary->gram.rows - 1;
    Matrix offsets;
    TRY(zeros(context, arena, 1, width, &offsets));
    for (int64_t k = 0; summary->rows.intercept && k < width; k++)
        entries(offsets)[k] = *entry(summary->gram, k + 1, 0) / *entry(summary->gram, 0, 0);
    TRY(estimate_from_iterate(context, arena, &summary->rows, offsets.data, iterate, estimate));
    for (int64_t k = 0; k < width; k++)
        entries(offsets)[k] = estimate->centre[k] - summary->rows.x_centre[k];
    for (int64_t j = 0; j < iterate.theta.rows; j++)
        estimate->targets[j].weight_squares =
            sum_of_squares(later_columns(matrix_rows(iterate.theta, j, 1)));
    return add_product(context, 1, offsets, later_rows(estimate->factor),
                       matrix_rows(estimate->factor, 0, 1));
}

mercer_status solve_primal(mercer_context *context, Arena *arena, const LeastSquares *problem,
                           Estimate *estimate) {
    double size = (double)problem->design.width + 1;
    TRY(mercer_context_check_memory(context, 5 * size * size * sizeof(double), "least squares"));
    Summary summary;
    TRY(summary_begin(context, arena, problem, &summary));
    TRY(summary_gather(context, arena, &summary));
    double *chosen = NULL;
    if (!problem->lambdas) {
        ALLOCATE(context, arena, chosen, problem->y.columns);
        TRY(choose_lambdas(context, arena, &summary, chosen));
    }
    Iterate iterate;
    TRY(prepare(context, arena, &summary, chosen ? chosen : problem->lambdas, estimate));
    TRY(refine(context, arena, &summary, estimate, &iterate));
    if (problem->wants_alpha)
        TRY(find_alpha(context, arena, &summary, iterate, estimate));
    return finish(context, arena, &summary, iterate, estimate);
}
