/* Kernel ridge regression: see include/mercer/kernel_ridge.h for the problem. */
#include "base/options.h"
#include "gram/operator.h"
#include "gram/verdict.h"
#include "kernel/kernel.h"
#include "model/finite_rank.h"
#include "model/kernel_ridge/balance.h"
#include "model/kernel_ridge/tuning.h"
#include "model/linear/linear.h"
#include "model/repeats.h"
#include "solve/regularised.h"

#include <math.h>
#include <mercer/kernel_ridge.h>

typedef mercer_kernel_ridge_options Options;

enum {
    PRIMAL_REFIT_RATIO = 30
};

static const Options DEFAULTS = {
    .size = sizeof(Options), .lambda = NAN, .intercept = true, .scale = MERCER_SCALE_AUTO};

static const mercer_option OPTION_TABLE[] = {
    {"lambda", "the weight of the penalty, 0 or more (default: auto, by leave-one-out error)",
     MERCER_OPTION_NUMBER, offsetof(Options, lambda), 0, NULL},
    {"intercept", "fit a constant term, which is not penalised", MERCER_OPTION_FLAG,
     offsetof(Options, intercept), 0, NULL},
    {"scale", "how columns are scaled", MERCER_OPTION_CHOICE, offsetof(Options, scale), 0,
     SCALING_NAMES},
    {"per-target", "choose a lambda for each target", MERCER_OPTION_FLAG,
     offsetof(Options, per_target), 0, NULL},
    {0}};

static const char *const METHOD_NAMES[] = {[METHOD_REFINED] = "float32 Cholesky, refined",
                                           [METHOD_CHOLESKY] = "float64 Cholesky",
                                           [METHOD_SPECTRAL] = "eigendecomposition"};

void mercer_kernel_ridge_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_kernel_ridge_option_table(void) {
    return OPTION_TABLE;
}

static mercer_status save_lambdas(mercer_context *context, State *state, Options *options,
                                  int64_t count) {
    Matrix saved;
    TRY(state_add_array(context, state, "lambdas", 1, count, &saved));
    matrix_copy(mercer_matrix_float64(options->target_lambdas, 1, count), saved);
    options->lambda = NAN;
    return MERCER_OK;
}

static void keep_worst(SolveReport *worst, const SolveReport *report) {
    if (report->method > worst->method || report->spectrum.dropped > worst->spectrum.dropped) {
        worst->method = report->method;
        worst->spectrum = report->spectrum;
    }
    worst->steps = report->steps > worst->steps ? report->steps : worst->steps;
    worst->residual = fmax(worst->residual, report->residual);
}

/* Solves for the chosen targets, and puts the answers in their places. */
static mercer_status solve_targets(mercer_context *context, Arena *arena,
                                   const Regularised *problem, const WeightedRows *rows,
                                   Selection targets, const Expansion *expansion,
                                   SolveReport *worst) {
    Matrix y, alpha, intercepts;
    TRY(matrix_gather(context, arena, rows->y, select_all(rows->y.rows), targets, &y));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, y.rows, y.columns, &alpha));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, 1, y.columns, &intercepts));
    SolveReport report;
    TRY(regularised_solve(context, problem, y, alpha, intercepts, &report));
    keep_worst(worst, &report);
    matrix_scatter(alpha, rows->kept, targets, expansion->coefficients);
    matrix_scatter(intercepts, select_all(1), targets, expansion->intercepts);
    return MERCER_OK;
}

/* Targets with the same lambda share a factorisation. */
static mercer_status solve_each_lambda(mercer_context *context, Arena *arena, const Operator *k,
                                       const WeightedRows *rows, const Options *options,
                                       const Expansion *expansion, SolveReport *worst) {
    int64_t t = rows->y.columns;
    const double *lambdas = options->target_lambdas;
    int64_t *chosen;
    bool *solved;
    ALLOCATE(context, arena, chosen, t);
    ALLOCATE(context, arena, solved, t);
    for (int64_t first = 0; first < t; first++) {
        if (solved[first])
            continue;
        Regularised problem = {k, rows->weights, lambdas ? lambdas[first] : options->lambda,
                               options->intercept};
        int64_t count = 0;
        for (int64_t j = first; j < t; j++) {
            if (!lambdas || lambdas[j] == problem.lambda) {
                chosen[count++] = j;
                solved[j] = true;
            }
        }
        Arena scratch = {0};
        Selection targets = {count < t ? chosen : NULL, count};
        TRY(arena_finish(
            &scratch, solve_targets(context, &scratch, &problem, rows, targets, expansion, worst)));
    }
    return MERCER_OK;
}

static mercer_status write_report(mercer_context *context, mercer_model *model,
                                  const SolveReport *report, int64_t rows, bool indefinite) {
    TRY(state_set(context, &model->state, "form", json_string("dual")));
    TRY(state_set(context, &model->state, "solver", json_string(METHOD_NAMES[report->method])));
    TRY(state_set(context, &model->state, "steps", json_integer(report->steps)));
    TRY(state_set(context, &model->state, "residual", json_real(report->residual)));
    if (indefinite)
        TRY(model_add_note(context, model,
                           "K is indefinite, so this is not a Mercer kernel, or its values were "
                           "rounded: the coefficients solve "
                           "(K + lambda I) alpha = y, but need not minimise the penalised loss."));
    if (report->spectrum.dropped > 0)
        return model_add_note(context, model,
                              "K + lambda I is singular to within rounding (rank %" PRId64
                              " of %" PRId64
                              "): the fit is the least-squares answer of least norm.",
                              rows - report->spectrum.dropped, rows);
    if (report->residual > ACCURATE_RESIDUAL)
        return model_add_note(context, model,
                              "K + lambda I is so ill-conditioned that float64 leaves a relative "
                              "residual of about 1 in %.0f: raise lambda, or scale the columns.",
                              1 / report->residual);
    return MERCER_OK;
}

static mercer_status solve(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                           const KernelData *seen, const mercer_dataset *data,
                           const Options *options, mercer_model *model) {
    bool precomputed = kernel_is_precomputed(kernel);
    Expansion expansion;
    TRY(expansion_add_kernel(context, arena, model, kernel, seen, &expansion));
    TRY(options_save(context, OPTION_TABLE, options, &model->state));
    if (finite_rank_suits(model, &expansion, false))
        return finite_rank_fit(context, arena, model, data, &expansion, options);
    WeightedRows rows;
    TRY(drop_weightless_rows(context, arena, expansion.points, data, precomputed, &rows));
    Repeats repeats;
    TRY(repeats_merge(context, arena, expansion.program, &rows, &repeats));
    TRY(regularised_check_memory(context, rows.y.rows, rows.y.columns));

    Operator k;
    TRY(gram_operator(context, arena, expansion.program, rows.x, &k));
    SolveReport report = {0};
    TRY(solve_each_lambda(context, arena, &k, &rows, options, &expansion, &report));
    bool accurate = report.spectrum.dropped == 0 && report.residual <= ACCURATE_RESIDUAL;
    if (!accurate && finite_rank_suits(model, &expansion, true))
        return finite_rank_fit(context, arena, model, data, &expansion, options);
    TRY(repeats_share(context, model, &repeats, k.diagonal, options->lambda,
                      options->target_lambdas, expansion.coefficients));

    bool indefinite = false;
    if (!expansion.program->known_mercer) {
        indefinite = report.spectrum.least < -1e-9 * fabs(report.spectrum.greatest);
        if (!indefinite)
            TRY(gram_sample_indefinite(context, expansion.program, rows.x, &indefinite));
    }
    return write_report(context, model, &report, rows.y.rows, indefinite);
}

static mercer_status fit(mercer_context *context, Arena *arena, RidgeTuning tuning,
                         mercer_model *model) {
    const mercer_kernel *kernel = tuning.grid->kernels[0];
    const mercer_dataset *data = tuning.data;
    Options *options = tuning.options;
    if (kernel_is_precomputed(kernel))
        TRY(check_symmetric(context, data->x));
    TRY(lambdas_per_target(context, arena, NAN, options->target_lambdas, data->y.columns,
                           &options->target_lambdas));
    KernelData seen;
    TRY(ridge_add_points(context, arena, &tuning, model, &seen));
    tuning.seen = &seen;
    RidgeOutcome outcome;
    TRY(ridge_tune(context, arena, &tuning, &outcome, &kernel));
    if (options->target_lambdas)
        TRY(save_lambdas(context, &model->state, options, data->y.columns));
    TRY(solve(context, arena, kernel, &seen, data, options, model));
    return ridge_report(context, arena, &tuning, &outcome, model);
}

static mercer_status create(mercer_context *context, RidgeTuning tuning, const Options *options,
                            mercer_model **model) {
    Options settings = DEFAULTS;
    TRY(options_accept(context, OPTION_TABLE, options, &settings, sizeof settings));
    TRY(dataset_check(context, tuning.data));
    tuning.options = &settings;

    mercer_model *fitted = NULL;
    Arena arena = {0};
    mercer_status status = model_begin(context, &KERNEL_RIDGE_KIND, tuning.data, &fitted);
    if (status == MERCER_OK)
        status = arena_finish(&arena, fit(context, &arena, tuning, fitted));
    return model_finish(context, status, fitted, model);
}

mercer_status mercer_kernel_ridge_fit(mercer_context *context, const mercer_kernel *kernel,
                                      const mercer_dataset *data, const Options *options,
                                      mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    REQUIRE(context, kernel);
    mercer_grid grid = {.kernels = &kernel, .kernel_count = 1};
    return create(context, (RidgeTuning){&grid, .data = data}, options, model);
}

mercer_status mercer_kernel_ridge_search(mercer_context *context, const mercer_grid *grid,
                                         const mercer_dataset *data, const Options *options,
                                         mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    TRY(grid_check(context, grid));
    return create(context, (RidgeTuning){grid, .listed = true, .data = data}, options, model);
}

static mercer_status hold_out(mercer_context *context, Arena *arena, const mercer_model *model,
                              const mercer_dataset *data, HeldOut *out) {
    /* Where the features are few, a refit for each row is quicker than the n^3 operations of K. */
    const Matrix *theta = state_find_array(&model->state, "theta");
    if (theta && data->x.rows > PRIMAL_REFIT_RATIO * theta->rows * theta->rows)
        return MERCER_OK;
    Options options = DEFAULTS;
    TRY(options_load(context, OPTION_TABLE, &model->state, &options));
    Matrix lambdas = {&options.lambda, 1, model->target_count, 0, 0, MERCER_FLOAT64};
    if (isnan(options.lambda))
        lambdas = *state_find_array(&model->state, "lambdas");
    TRY(ridge_hold_out(context, arena, model->predictor, data, options.intercept, lambdas, out));
    out->optimistic |= json_is_true(json_object_get(model->state.metadata, "optimistic"));
    return MERCER_OK;
}

static mercer_status open_kernel_ridge(mercer_context *context, mercer_model *model) {
    Options options = DEFAULTS;
    TRY(options_load(context, OPTION_TABLE, &model->state, &options));
    Matrix lambdas;
    if (isnan(options.lambda))
        TRY(state_require_array(context, &model->state, "lambdas", 1, model->target_count,
                                &lambdas));
    return finite_rank_open(context, model, options.scale);
}

const ModelKind KERNEL_RIDGE_KIND = {.name = "krr",
                                     .open = open_kernel_ridge,
                                     .predict = finite_rank_predict,
                                     .gradient = finite_rank_gradient,
                                     .hold_out = hold_out};
