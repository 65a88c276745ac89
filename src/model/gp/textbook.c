/* The dual coefficients and the factor as textbooks have them, with a row for each measurement. The
 * model itself merges equal rows, and uses neither. */
#include "gram/operator.h"
#include "model/gp/gp.h"
#include "solve/cholesky_update.h"

/* A set's coefficient is shared out by precision, and each row adds its own deviation from the
 * set's mean, over its noise. Those additions sum to 0; the first of the least noisy rows makes
 * sure. */
static mercer_status share_coefficients(mercer_context *context, Arena *arena, const Gp *gp,
                                        int64_t j, Matrix out) {
    const Merged *merged = &gp->merged;
    const double *noises = gp->noises.data;
    int64_t *keepers;
    ALLOCATE(context, arena, keepers, merged->y.rows);
    for (int64_t set = 0; set < merged->y.rows; set++)
        keepers[set] = selected(gp->expansion.rows, set);
    for (int64_t i = 0, set; i < out.rows; i++)
        if ((set = gp_group(gp, i)) >= 0 && noises[i] < noises[keepers[set]])
            keepers[set] = i;
    matrix_fill(out, 0);
    for (int64_t i = 0; i < out.rows; i++) {
        int64_t set = gp_group(gp, i);
        if (set < 0)
            continue;
        double alpha = matrix_get(gp->expansion.coefficients, set, j) / gp_scale(gp, j);
        double change = i == keepers[set] ? alpha : 0;
        if (i != keepers[set] && noises[i] > 0) {
            double gap = gp_target(gp, i, j) - matrix_get(merged->y, set, j);
            change = -(gap + merged->noise[set] * alpha) / noises[i];
            matrix_set(out, i, 0, -change);
        }
        matrix_set(out, keepers[set], 0, matrix_get(out, keepers[set], 0) + change);
    }
    return MERCER_OK;
}

mercer_status mercer_gp_dual_coefficients(mercer_context *context, const mercer_model *model,
                                          const mercer_matrix *out) {
    const Gp *gp;
    TRY(gp_of(context, model, &gp));
    TRY(matrix_check_output(context, "out", out, gp->groups.rows, model->target_count));
    for (int64_t j = 0; j < out->columns; j++) {
        Arena arena = {0};
        TRY(arena_finish(&arena,
                         share_coefficients(context, &arena, gp, j, matrix_columns(*out, j, 1))));
    }
    return MERCER_OK;
}

static mercer_status factor_all(mercer_context *context, Arena *arena, const Gp *gp, Matrix x,
                                Posterior *posterior, Matrix out) {

    Operator k;
    if (!gp->expansion.precomputed)
        TRY(expansion_view(context, arena, &gp->expansion, &x));
    TRY(gram_operator(context, arena, &gp->expansion.program, x, &k));
    TRY(gp_factor(context, &k, gp->noises.data, posterior));
    return cholesky_to_square(context, &posterior->factor, out);
}

mercer_status mercer_gp_cholesky(mercer_context *context, const mercer_model *model,
                                 const mercer_matrix *gram, const mercer_matrix *out,
                                 double *jitter) {
    const Gp *gp;
    TRY(gp_of(context, model, &gp));
    REQUIRE(context, jitter);
    int64_t n = gp->groups.rows;
    TRY(matrix_check_output(context, "out", out, n, n));
    for (int64_t i = 0; i < n; i++)
        if (gp_group(gp, i) < 0)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "row %" PRId64 " (counting from 0) has weight 0, so its noise is infinite",
                        i);
    if (gp->expansion.precomputed) {
        TRY(matrix_check_input(context, "gram", gram));
        TRY(matrix_check_output(context, "gram", gram, n, n));
    }
    Posterior posterior = {0};
    Arena arena = {0};
    Matrix x = gp->expansion.precomputed ? *gram : (Matrix){0};
    mercer_status status = MERCER_OK;
    if (!gp->expansion.precomputed)
        status =
            state_require_rows(context, &arena, &model->state, "points", model->column_count, &x);
    if (status == MERCER_OK)
        status = factor_all(context, &arena, gp, x, &posterior, *out);
    arena_release(&arena);
    *jitter = posterior.jitter;
    return arena_finish(&posterior.arena, status);
}
