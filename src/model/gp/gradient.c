/* The derivative of the variance in gp.h's formula. With g = T' h - U' k, it is
 *
 *     d k(x, x) - 2 (inverse(A) k + U g)' dk + 2 (T g)' dh. */
#include "gram/gradients.h"
#include "model/gp/gp.h"
#include "solve/columns.h"

enum {
    OWN_BLOCK = 64 /* the derivative of k(x, x) is found as the diagonal of blocks this wide */
};

static mercer_status weighted_gradient(mercer_context *context, Arena *arena, const Basis *basis,
                                       Matrix x, Matrix host_weights, Matrix out) {
    Matrix weights;
    TRY(backend_import(context, arena, basis->backend, host_weights, MERCER_FLOAT64, &weights));
    return basis_input_gradient(context, basis, x, weights, out);
}

/* out = half of d k(x, x): by symmetry, the derivative in the first argument. */
static mercer_status own_gradient(mercer_context *context, Arena *arena, const Program *program,
                                  Matrix x, Matrix out) {
    Matrix identity;
    Basis basis;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, x.rows, &identity));
    matrix_fill(identity, 0);
    matrix_fill(matrix_diagonal(identity), 1);
    TRY(basis_prepare(context, arena, program, x, MERCER_FLOAT64, &basis));
    return weighted_gradient(context, arena, &basis, x, identity, out);
}

/* out = half of the derivative, with T g in `pulls`. The projection's `explained` is overwritten.
 */
static mercer_status function_terms(mercer_context *context, Arena *arena, const Part *part,
                                    Matrix x, const Projection *projection, Matrix pulls,
                                    Matrix out) {
    const Posterior *posterior = part->posterior;
    const Backend *backend = part->basis->backend;
    Matrix weights = projection->explained, device, cross;
    TRY(backend_import(context, arena, backend, weights, MERCER_FLOAT64, &device));
    TRY(cholesky_substitute(context, &posterior->factor, true, matrix_transposed(device)));
    TRY(backend->copy(context, device, weights));
    TRY(host_multiply(context, 1, projection->added, matrix_transposed(posterior->likelihood.u), 1,
                      weights));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, x.columns, &cross));
    TRY(weighted_gradient(context, arena, part->basis, x, weights, cross));
    for (int64_t first = 0; first < x.rows; first += OWN_BLOCK) {
        int64_t count = min_int64(OWN_BLOCK, x.rows - first);
        Arena scratch = {0};
        TRY(arena_finish(&scratch, own_gradient(context, &scratch, part->basis->program,
                                                matrix_rows(x, first, count),
                                                matrix_rows(out, first, count))));
    }
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t k = 0; k < x.columns; k++) {
            double trend = k < gp_slope_count(part->gp) ? matrix_get(pulls, i, 1 + k) : 0;
            matrix_set(out, i, k, matrix_get(out, i, k) - matrix_get(cross, i, k) + trend);
        }
    }
    return MERCER_OK;
}

static mercer_status block_gradient(mercer_context *context, Arena *arena, const Part *part,
                                    Matrix x, Matrix out) {
    const Gp *gp = part->gp;
    Matrix t = part->posterior->likelihood.t, half, pulls;
    Projection projection;

    TRY(gp_project(context, arena, part, x, &projection));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, x.columns, &half));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, t.rows, &pulls));
    TRY(host_multiply(context, 1, projection.added, matrix_transposed(t), 0, pulls));
    TRY(gp_has_weights(gp) ? gp_weight_pull_back(context, gp, x, pulls, half)
                           : function_terms(context, arena, part, x, &projection, pulls, half));
    int64_t targets = gp->target_scales.columns;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t k = 0; k < x.columns; k++) {
            double slope = 2 * matrix_get(half, i, k);
            for (int64_t j = 0; j < targets; j++)
                matrix_set(out, i, k * targets + j, slope * gp_scale(gp, j) * gp_scale(gp, j));
        }
    }
    expansion_unscale_gradient(&gp->expansion, out);
    return MERCER_OK;
}

static mercer_status variance_gradient(mercer_context *context, const mercer_model *model, Matrix x,
                                       Matrix out) {
    const Gp *gp = model->predictor;
    Part part;
    TRY(gp_whole(context, gp, false, &part));
    return gp_in_blocks(context, "differentiating the variance", block_gradient, &part, x, out);
}

mercer_status mercer_gp_variance_gradient(mercer_context *context, const mercer_model *model,
                                          const mercer_matrix *x, const mercer_matrix *out) {
    const Gp *gp;
    TRY(gp_of(context, model, &gp));
    TRY(program_check_differentiable(context, &gp->expansion.program));
    return model_differentiate(context, model, variance_gradient, x, out);
}
