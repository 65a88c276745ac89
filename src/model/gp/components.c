/* A prediction as a sum: one component for each summand of the kernel, and the mean function. */
#include "kernel/tree.h"
#include "model/gp/gp.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static Node *first_term(const mercer_kernel *kernel) {
    return kernel->root->kind == NODE_SUM ? kernel->root->children : kernel->root;
}

static bool is_taken(const char *const *names, int64_t count, const char *name) {
    for (int64_t k = 0; k < count; k++)
        if (strcmp(names[k], name) == 0)
            return true;
    return false;
}

/* Underscores set a name apart from an earlier one. */
static mercer_status add_name(mercer_context *context, Arena *arena, const char **names,
                              int64_t count, const char *wanted) {
    size_t length = strlen(wanted);
    char *name;
    ALLOCATE(context, arena, name, (int64_t)length + count + 1);
    memcpy(name, wanted, length + 1);
    while (is_taken(names, count, name))
        name[length++] = '_';
    names[count] = name;
    return MERCER_OK;
}

mercer_status gp_name_components(mercer_context *context, mercer_model *model, Gp *gp) {
    Arena *arena = &model->state.arena;
    ALLOCATE(context, arena, gp->component_names, node_count_leaves(model->kernel->root, NULL) + 2);
    for (const Node *term = first_term(model->kernel); term; term = term->next) {
        char place[32];
        (void)snprintf(place, sizeof place, "term_%" PRId64, gp->term_count);
        TRY(add_name(context, arena, gp->component_names, gp->term_count++,
                     term->label ? term->label : place));
    }
    bool has_mean = gp->mean != MERCER_MEAN_ZERO;
    for (int64_t j = 0; j < model->target_count; j++)
        has_mean |= matrix_get(gp->target_means, 0, j) != 0;
    return has_mean ? add_name(context, arena, gp->component_names, gp->term_count, "mean")
                    : MERCER_OK;
}

const char *const *mercer_gp_component_names(const mercer_model *model) {
    return model && model->kind == &GP_KIND ? ((const Gp *)model->predictor)->component_names
                                            : NULL;
}

mercer_status gp_mean_function(mercer_context *context, Arena *arena, const Gp *gp, Matrix x,
                               Matrix out) {
    TRY(expansion_view(context, arena, &gp->expansion, &x));
    matrix_fill(out, 0);
    return expansion_add_mean(context, &gp->expansion, x, out, out);
}

static mercer_status prepare_term(mercer_context *context, Arena *arena, const mercer_model *model,
                                  int64_t index, Part *part) {
    mercer_kernel summand = {.root = first_term(model->kernel)};
    bool has_weights = gp_has_weights(part->gp);
    for (int64_t k = 0; k <= index; k++) {
        summand.root = k > 0 ? summand.root->next : summand.root;
        part->first_feature = part->end_feature;
        part->end_feature += has_weights ? exact_dimension(&summand, model->column_count) : 0;
    }
    if (has_weights)
        return MERCER_OK;
    Program *program;
    Basis *basis;
    ALLOCATE(context, arena, program, 1);
    ALLOCATE(context, arena, basis, 1);
    part->basis = basis;
    TRY(program_lower(context, arena, &summand, model->column_count, program));
    return basis_prepare(context, arena, program, part->gp->expansion.points, MERCER_FLOAT64,
                         basis);
}

static mercer_status component_mean(mercer_context *context, Arena *arena, const Part *part,
                                    Matrix x, Matrix out) {
    const Gp *gp = part->gp;
    if (part->trend)
        return gp_mean_function(context, arena, gp, x, out);
    if (gp_has_weights(gp))
        return gp_weight_mean(context, part, x, out);
    TRY(expansion_view(context, arena, &gp->expansion, &x));
    TRY(progress_begin(context, "predicting"));
    TRY(basis_multiply(context, part->basis, &x, gp->expansion.coefficients, out));
    return progress_end(context);
}

static mercer_status component_std(mercer_context *context, Part *part, Matrix x, Matrix out) {
    TRY(gp_posterior(context, part->gp, &part->posterior));
    TRY(gp_variance(context, part, x, out));
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.columns; j++)
            matrix_set(out, i, j, sqrt(matrix_get(out, i, j)));
    return MERCER_OK;
}

static mercer_status evaluate(mercer_context *context, Arena *arena, const mercer_model *model,
                              int64_t index, Matrix x, const Matrix *mean, const Matrix *std) {
    const Gp *gp = model->predictor;
    Part part = {.gp = gp, .trend = index == gp->term_count};
    TRY(model_accept_input(context, arena, model, &x, &x));
    if (!part.trend)
        TRY(prepare_term(context, arena, model, index, &part));
    if (mean)
        TRY(component_mean(context, arena, &part, x, *mean));
    return std ? component_std(context, &part, x, *std) : MERCER_OK;
}

mercer_status mercer_gp_component(mercer_context *context, const mercer_model *model,
                                  int64_t component, const mercer_matrix *x,
                                  const mercer_matrix *out_mean, const mercer_matrix *out_std) {
    const Gp *gp;
    TRY(gp_of(context, model, &gp));
    TRY(model_check_columns(context, model, x));
    int64_t count = gp->term_count + (gp->component_names[gp->term_count] != NULL);
    if (component < 0 || component >= count)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "component is %" PRId64 ", but the model's are 0 to %" PRId64, component,
                    count - 1);
    if (out_mean)
        TRY(matrix_check_output(context, "out_mean", out_mean, x->rows, model->target_count));
    if (out_std)
        TRY(matrix_check_output(context, "out_std", out_std, x->rows, model->target_count));
    Arena arena = {0};
    return x->rows == 0 ? MERCER_OK
                        : arena_finish(&arena, evaluate(context, &arena, model, component, *x,
                                                        out_mean, out_std));
}
