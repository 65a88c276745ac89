#include "gram/evidence.h"

#include "gram/gradients.h"
#include "gram/information.h"
#include "gram/operator.h"

#include <math.h>

static mercer_status evaluate(mercer_context *context, Arena *arena, Arena *scratch,
                              const EvidenceProblem *problem, bool with_gradient,
                              Evidence *evidence) {
    int64_t n = problem->x.rows;
    TRY(mercer_context_check_memory(context, cholesky_bytes(n, MERCER_FLOAT64), "the evidence"));
    Span whole = progress_current_span(context);
    TRY(progress_within(context, whole, 0, 0));
    Operator k, a;
    const Basis *basis;
    TRY(gram_operator_computed(context, scratch, problem->program, problem->x, &k, &basis));
    TRY(operator_with_noise(context, scratch, &k, problem->noise, &a));
    Cholesky factor;
    TRY(progress_within(context, whole, 0, with_gradient ? 1.0 / 3 : 1));
    TRY(cholesky_factor(context, scratch, &a, MERCER_FLOAT64, &factor, &evidence->definite));
    if (!evidence->definite)
        return MERCER_OK;
    TRY(likelihood_evaluate(context, arena, &factor, problem->y, problem->trend,
                            &evidence->likelihood));
    evidence->definite = isfinite(evidence->likelihood.log_evidence);
    if (!with_gradient || !evidence->definite)
        return MERCER_OK;

    if (problem->nudge_count > 0)
        TRY(information_evaluate(context, arena, problem, &factor, evidence));
    ALLOCATE(context, arena, evidence->precisions, n);
    ALLOCATE(context, arena, evidence->noise_gradient, n);
    TRY(progress_within(context, whole, 1.0 / 3, 0.95));
    TRY(likelihood_differentiate(context, &evidence->likelihood, &factor, evidence->precisions));
    TRY(cholesky_diagonal(context, &factor, evidence->noise_gradient));
    for (int64_t i = 0; i < n; i++)
        evidence->rounding =
            hypot(evidence->rounding, 4 * DBL_EPSILON * a.diagonal[i] * evidence->precisions[i]);
    TRY(progress_within(context, whole, 0.95, 1));
    return basis_parameter_gradient(context, arena, basis, problem->x, &factor,
                                    &evidence->gradient);
}

mercer_status evidence_evaluate(mercer_context *context, Arena *arena,
                                const EvidenceProblem *problem, bool with_gradient,
                                Evidence *evidence) {
    *evidence = (Evidence){0};
    Span whole = progress_current_span(context);
    Arena scratch = {0};
    mercer_status status = arena_finish(
        &scratch, evaluate(context, arena, &scratch, problem, with_gradient, evidence));
    if (status == MERCER_NUMERICAL_ERROR)
        evidence->definite = false;
    else
        TRY(status);
    return progress_span(context, whole.start, whole.end);
}
