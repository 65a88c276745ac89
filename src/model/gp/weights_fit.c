/* Fitting in weight space, which weights.c describes, through the least-squares layer. */
#include "model/gp/gp.h"
#include "solve/least_squares/methods.h"

#include <math.h>

enum {
    ALWAYS_FEW = 128 /* features that are cheap, even if they outnumber the rows */
};

/* A slope's prior is as good as flat if it lets the mean be 2^FLATNESS times the rest. */
static const int FLATNESS = 64;

/* Below this share of the largest prior variance a noise is lost even to a QR factorisation, and
 * below the second share of the largest noise, the other rows are. */
static const double LEAST_JITTER = 1e-28, LEAST_NOISE_RATIO = 1e-16;

bool gp_suits_weights(const mercer_model *model, const Gp *gp) {
    return kernel_has_finite_rank(model->kernel) &&
           exact_dimension(model->kernel, model->column_count) <=
               max_int64(gp->expansion.rows.count, ALWAYS_FEW);
}

typedef struct Regression {
    Gp *gp;
    double largest_variance;
    double *weights, *lambdas;
    Estimate estimate;
} Regression;

static mercer_status survey(mercer_context *context, Arena *arena, Regression *r) {
    const Basis *basis = &r->gp->expansion.basis;
    const Merged *merged = &r->gp->merged;
    Matrix variances;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, merged->y.rows, 1, &variances));
    TRY(basis->backend->diagonal(context, basis->points, variances));
    r->largest_variance = matrix_largest(variances);
    ALLOCATE(context, arena, r->weights, merged->y.rows);
    ALLOCATE(context, arena, r->lambdas, merged->y.columns);
    return MERCER_OK;
}

/* A prior that is merely wide stands for a flat one only if the data settles every slope. */
static mercer_status choose_slope_units(mercer_context *context, Arena *arena, Regression *r,
                                        bool *settled) {
    const Merged *merged = &r->gp->merged;
    Matrix centred = later_columns(merged->trend), *units = &r->gp->space.slope_units;
    LeastSquares alone = {design_of_columns(centred), matrix_columns(merged->y, 0, 1),
                          .intercept = true, .cutoff = 1e-9, .lambdas = r->lambdas};
    TRY(least_squares_solve(context, arena, &alone, &r->estimate));
    *settled = r->estimate.rank == centred.columns;
    TRY(zeros(context, arena, 1, centred.columns, units));
    double size = sqrt(r->largest_variance + merged->greatest_noise);
    for (int64_t k = 0; k < centred.columns && *settled; k++)
        entries(*units)[k] = ldexp(size / matrix_largest(matrix_columns(centred, k, 1)), FLATNESS);
    return MERCER_OK;
}

/* Ridge regression with the least noise as lambda, and weights to make up the rest. */
static mercer_status regress(mercer_context *context, Arena *arena, Regression *r) {
    const Gp *gp = r->gp;
    const Merged *merged = &gp->merged;
    double jitter = gp->posterior->jitter, lambda = merged->least_noise + jitter;
    for (int64_t i = 0; i < merged->y.rows; i++)
        r->weights[i] = lambda / (merged->noise[i] + jitter);
    matrix_fill(mercer_matrix_float64(r->lambdas, 1, merged->y.columns), lambda);
    LeastSquares problem = {
        {gp->expansion.points, gp_slope_count(gp) + gp->space.map.dimension, gp_features, gp},
        merged->y,
        r->weights,
        .intercept = gp->mean != MERCER_MEAN_ZERO,
        .lambdas = r->lambdas,
        .wants_alpha = true};
    arena_release(arena);
    return solve_primal(context, arena, &problem, &r->estimate);
}

/* A deficient rank means that the prior was lost in the rounding of the data. */
static mercer_status regress_with_least_jitter(mercer_context *context, Arena *arena,
                                               Regression *r) {
    const Merged *merged = &r->gp->merged;
    double *jitter = &r->gp->posterior->jitter;
    double least =
        fmax(LEAST_JITTER * r->largest_variance, LEAST_NOISE_RATIO * merged->greatest_noise);
    *jitter = merged->least_noise > 0 ? 0 : least;
    for (;;) {
        TRY(regress(context, arena, r));
        if (!r->estimate.deficient)
            return MERCER_OK;
        *jitter = fmax(10 * *jitter, fmax(least, merged->least_noise));
        if (*jitter > r->largest_variance + merged->greatest_noise)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the kernel's features are lost in rounding: centre and scale the columns");
    }
}

/* Of the merged targets. Each unit turns a slope's wide prior back into the flat one. */
static double merged_log_evidence(const Regression *r) {
    const Gp *gp = r->gp;
    const Merged *merged = &gp->merged;
    double total = 0, sum = 0;
    double shared = (double)(merged->y.rows - merged->trend.columns) * log(2 * M_PI);
    for (int64_t i = 0; i < merged->y.rows; i++) {
        shared += log(merged->noise[i] + gp->posterior->jitter);
        total += r->weights[i];
    }
    shared += gp->mean == MERCER_MEAN_ZERO ? 0 : log(total) - log(r->lambdas[0]);
    for (int64_t k = 0; k < gp_slope_count(gp); k++)
        shared -= 2 * log(matrix_get(gp->space.slope_units, 0, k));
    for (int64_t j = 0; j < merged->y.columns; j++) {
        const TargetFit *fit = &r->estimate.targets[j];
        sum += shared + fit->log_determinant + fit->residual_squares / fit->lambda +
               fit->weight_squares;
    }
    return -sum / 2;
}

static mercer_status record(mercer_context *context, State *state, const char *name, Matrix values,
                            Matrix *copy) {
    TRY(state_add_array(context, state, name, values.rows, values.columns, copy));
    matrix_copy(values, *copy);
    return MERCER_OK;
}

static mercer_status record_weights(mercer_context *context, State *state, const Regression *r) {
    Gp *gp = r->gp;
    WeightSpace *space = &gp->space;
    const Estimate *estimate = &r->estimate;
    Matrix centre = mercer_matrix_float64(estimate->centre, 1, estimate->theta.rows - 1);
    Matrix *t = &gp->posterior->likelihood.t;
    TRY(record(context, state, "weights", estimate->theta, &space->theta));
    TRY(record(context, state, "weight_centre", centre, &space->centre));
    TRY(record(context, state, "weight_factor", estimate->factor, t));
    if (gp_slope_count(gp) > 0)
        TRY(record(context, state, "slope_units", space->slope_units, &space->slope_units));
    for (int64_t k = 0; k < t->rows * t->columns; k++)
        entries(*t)[k] *= sqrt(r->lambdas[0]);
    scale_columns(space->theta, gp->target_scales.data);
    for (int64_t j = 0; j < space->theta.columns; j++)
        entries(space->theta)[j] += gp->merged.offsets[j];
    space->log_evidence = gp_whole_evidence(gp, merged_log_evidence(r), gp->merged.trend.columns);
    return MERCER_OK;
}

/* The same answer as an expansion, which predictions do not use. */
static mercer_status describe_means(mercer_context *context, Arena *arena, const Regression *r,
                                    Means *means) {
    const Estimate *estimate = &r->estimate;
    means->alpha = estimate->alpha;
    TRY(matrix_duplicate(context, arena, matrix_rows(estimate->theta, 0, 1 + gp_slope_count(r->gp)),
                         &means->beta));
    scale_rows(later_rows(means->beta), r->gp->space.slope_units.data);
    for (int64_t j = 0; j < means->beta.columns; j++)
        entries(means->beta)[j] = estimate->targets[j].intercept;
    return MERCER_OK;
}

static mercer_status solve(mercer_context *context, Arena *arena, Arena *attempt,
                           mercer_model *model, Gp *gp, bool fit_scales, bool *solved) {
    Regression r = {.gp = gp};
    Means means;
    TRY(survey(context, arena, &r));
    *solved = r.largest_variance > 0;
    if (*solved && gp_slope_count(gp) > 0)
        TRY(choose_slope_units(context, arena, &r, solved));
    if (!*solved)
        return MERCER_OK;
    TRY(feature_map_exact(context, &model->state.arena, model->kernel, model->column_count,
                          &gp->space.map));
    TRY(regress_with_least_jitter(context, attempt, &r));
    if (fit_scales) {
        TRY(gp_fit_scales(context, model, gp, r.estimate.alpha));
        TRY(regress(context, attempt, &r));
    }
    TRY(record_weights(context, &model->state, &r));
    TRY(describe_means(context, arena, &r, &means));
    gp->posterior->state = POSTERIOR_READY;
    return gp_record_solution(context, model, gp, means, "weight space");
}

mercer_status gp_solve_weights(mercer_context *context, mercer_model *model, Gp *gp,
                               bool fit_scales, bool *solved) {
    Arena arena = {0}, attempt = {0};
    mercer_status status = solve(context, &arena, &attempt, model, gp, fit_scales, solved);
    arena_release(&attempt);
    return arena_finish(&arena, status);
}
