#include "gram/information.h"

#include "gram/product.h"

static mercer_status multiply(mercer_context *context, Arena *arena, const Program *program,
                              Matrix x, Matrix v, Matrix out) {
    Basis basis;
    TRY(basis_prepare(context, arena, program, x, MERCER_FLOAT64, &basis));
    return basis_multiply(context, &basis, NULL, v, out);
}

/* The t columns from k t on become D_k alpha. */
static mercer_status find_changes(mercer_context *context, Arena *arena,
                                  const EvidenceProblem *problem, Matrix alpha, Matrix changes) {
    int64_t n = alpha.rows, t = alpha.columns;
    Matrix before, after;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, t, &before));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, t, &after));
    TRY(multiply(context, arena, problem->program, problem->x, alpha, before));
    for (int64_t k = 0; k < problem->nudge_count; k++) {
        const EvidenceProblem *nudged = &problem->nudged[k];
        Arena scratch = {0};
        if (nudged->program == problem->program)
            matrix_copy(before, after);
        else
            TRY(arena_finish(
                &scratch, multiply(context, &scratch, nudged->program, problem->x, alpha, after)));
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < t; j++)
                matrix_set(changes, i, k * t + j,
                           matrix_get(after, i, j) - matrix_get(before, i, j) +
                               (nudged->noise[i] - problem->noise[i]) * matrix_get(alpha, i, j));
    }
    return MERCER_OK;
}

static mercer_status evaluate(mercer_context *context, Arena *arena, const EvidenceProblem *problem,
                              const Cholesky *factor, Matrix alpha, double *information) {
    int64_t n = alpha.rows, t = alpha.columns, p = problem->nudge_count;
    Matrix changes;
    Likelihood solved; /* for its alpha, which is P times the changes */
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, p * t, &changes));
    TRY(find_changes(context, arena, problem, alpha, changes));
    TRY(likelihood_evaluate(context, arena, factor, changes, problem->trend, &solved));
    for (int64_t i = 0; i < n; i++) {
        const double *u = matrix_address(changes, i, 0);
        const double *v = matrix_address(solved.alpha, i, 0);
        for (int64_t k = 0; k < p; k++)
            for (int64_t j = 0; j < t; j++)
                for (int64_t l = 0; l <= k; l++)
                    information[k * p + l] += u[k * t + j] * v[l * t + j] / 2;
    }
    for (int64_t k = 0; k < p; k++)
        for (int64_t l = 0; l < k; l++)
            information[l * p + k] = information[k * p + l];
    return MERCER_OK;
}

mercer_status information_evaluate(mercer_context *context, Arena *arena,
                                   const EvidenceProblem *problem, const Cholesky *factor,
                                   Evidence *evidence) {
    int64_t p = problem->nudge_count;
    double *information;
    ALLOCATE(context, arena, information, p * p);
    evidence->information = mercer_matrix_float64(information, p, p);
    Span whole = progress_current_span(context);
    TRY(progress_within(context, whole, 1, 1));
    Arena scratch = {0};
    return arena_finish(&scratch, evaluate(context, &scratch, problem, factor,
                                           evidence->likelihood.alpha, information));
}
