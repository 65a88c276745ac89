#include "gram/gradients.h"

/* Slopes are summed for the leaves that read columns: all of them, or those with parameters there.
 */
static mercer_status create_contraction(mercer_context *context, Arena *arena,
                                        const Program *program, int64_t rows, bool all,
                                        Contraction *sums) {
    ALLOCATE(context, arena, sums->factors, program->instruction_count);
    ALLOCATE(context, arena, sums->constants, LEAF_CONSTANTS * (int64_t)program->leaf_count);
    ALLOCATE(context, arena, sums->slopes, program->leaf_count);
    for (int i = 0; i < program->leaf_count; i++) {
        const Leaf *leaf = &program->leaves[i];
        if (all ? leaf->depth > 0 : leaf->scale_count > 1 || leaf->mixing || leaf->periods)
            TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows, leaf->depth,
                                &sums->slopes[i]));
    }
    return MERCER_OK;
}

static mercer_status parameter_gradient(mercer_context *context, Arena *scratch, const Basis *basis,
                                        Matrix y, const Cholesky *w, ProgramGradient *gradient) {
    const Program *program = basis->program;
    Contraction sums;
    TRY(create_contraction(context, scratch, program, y.rows, false, &sums));
    sums.factors = gradient->factors;
    TRY(basis->backend->contract(context, basis->points, basis->points, w->panels, w->panel_count,
                                 &sums));
    for (int64_t i = 0; i < program->leaf_count; i++) {
        const double *constants = sums.constants + LEAF_CONSTANTS * i;
        gradient->leaves[i].a = constants[0];
        gradient->leaves[i].b = constants[1];
        if (program->leaves[i].scale_count == 1)
            gradient->leaves[i].log_scales[0] = constants[2];
        if (sums.slopes[i].data)
            TRY(leaf_add_parameter_gradient(context, &program->leaves[i], y, sums.slopes[i],
                                            &gradient->leaves[i]));
    }
    return MERCER_OK;
}

mercer_status basis_parameter_gradient(mercer_context *context, Arena *arena, const Basis *basis,
                                       Matrix y, const Cholesky *w, ProgramGradient *gradient) {
    TRY(program_gradient_create(context, arena, basis->program, gradient));
    Arena scratch = {0};
    return arena_finish(&scratch, parameter_gradient(context, &scratch, basis, y, w, gradient));
}

static mercer_status input_gradient(mercer_context *context, Arena *arena, const Basis *basis,
                                    Matrix x, Matrix w, Matrix out) {
    const Program *program = basis->program;
    const Points *points;
    Contraction sums;
    TRY(basis->backend->prepare(context, arena, program, x, MERCER_FLOAT64, basis->points,
                                &points));
    TRY(create_contraction(context, arena, program, x.rows, true, &sums));
    TRY(basis->backend->contract(context, points, basis->points, &w, 1, &sums));
    matrix_fill(out, 0);
    for (int i = 0; i < program->leaf_count; i++)
        if (sums.slopes[i].data)
            TRY(leaf_add_input_gradient(context, &program->leaves[i], x, sums.slopes[i], out));
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the gradient at row %" PRId64 " (counting from 0) overflows", row);
    return MERCER_OK;
}

mercer_status program_check_differentiable(mercer_context *context, const Program *program) {
    if (program_uses(program, STATISTIC_CALLBACK) || program_uses(program, STATISTIC_STORED))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a callback or precomputed kernel has no gradient with respect to the inputs");
    return MERCER_OK;
}

mercer_status basis_input_gradient(mercer_context *context, const Basis *basis, Matrix x, Matrix w,
                                   Matrix out) {
    TRY(program_check_differentiable(context, basis->program));
    Arena arena = {0};
    return arena_finish(&arena, input_gradient(context, &arena, basis, x, w, out));
}
