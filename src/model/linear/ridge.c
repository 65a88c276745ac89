/* Least squares and ridge regression: see include/mercer/linear.h for the problem. */
#include "base/options.h"
#include "model/expansion.h"
#include "model/linear/linear.h"

typedef mercer_linear_options Options;

static const Options DEFAULTS = {
    .size = sizeof(Options), .lambda = NAN, .intercept = true, .error_bars = true, .cutoff = NAN};

#define FIELD(name, type, choices, help)                                                           \
    { #name, help, MERCER_OPTION_##type, offsetof(Options, name), 0, choices }

/* Least squares takes all but the first. */
static const mercer_option OPTION_TABLE[] = {
    FIELD(lambda, NUMBER, NULL, "the weight of the penalty (default: auto, by cross-validation)"),
    FIELD(intercept, FLAG, NULL, "fit a constant term"),
    FIELD(scale, CHOICE, SCALING_NAMES, "how columns are scaled"),
    FIELD(positive, FLAG, NULL, "allow no negative weights"),
    {"error-bars", "keep what standard errors and intervals need", MERCER_OPTION_FLAG,
     offsetof(Options, error_bars), 0, NULL},
    FIELD(alpha, FLAG, NULL, "also store each row's dual coefficient"),
    FIELD(cutoff, NUMBER, NULL, "the fraction of a feature's spread that counts as rounding"),
    {0}};

/* Past this, monomials cancel so much that their weights in float64 no longer hold the fit. */
static const double CLUMSY_CONDITION = 1e5;

void mercer_linear_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_ridge_option_table(void) {
    return OPTION_TABLE;
}

const mercer_option *mercer_least_squares_option_table(void) {
    return OPTION_TABLE + 1;
}

/* Monomials of standardised columns span the same functions, and far from the origin they are far
 * better conditioned. Only the answer of least norm would differ. */
static mercer_status solve_standardised_if_better(mercer_context *context, Arena *arena,
                                                  mercer_model *model, const mercer_dataset *data,
                                                  LeastSquares problem, Estimate *estimate) {
    LinearBasis *basis = &linear_of(model)->basis, standardised = *basis;
    if (basis->degree < 2 || basis->means.data || !problem.intercept || problem.nonnegative ||
        problem.wants_alpha || (estimate->condition < CLUMSY_CONDITION && !estimate->deficient))
        return MERCER_OK;
    Estimate other;
    TRY(linear_basis_standardise(context, &model->state.arena, data, true, &standardised));
    problem.design = linear_basis_design(&standardised, data->x);
    TRY(least_squares_solve(context, arena, &problem, &other));
    if (other.rank > estimate->rank ||
        (other.rank == estimate->rank && estimate->condition >= CLUMSY_CONDITION &&
         other.condition < estimate->condition)) {
        *estimate = other;
        *basis = standardised;
    }
    return MERCER_OK;
}

/* Each target's noise, from its residuals; or NULL, if one leaves no degree of freedom. */
static mercer_status estimate_noises(mercer_context *context, Arena *arena, mercer_model *model,
                                     const Estimate *estimate, double observations,
                                     double **noises) {
    int64_t targets = model->target_count;
    double least = INFINITY, *deviations, *explained;
    for (int64_t j = 0; j < targets; j++)
        least = fmin(least, observations - estimate->targets[j].freedom);
    if (least < 0.5)
        return MERCER_OK;
    ALLOCATE(context, arena, *noises, targets);
    ALLOCATE(context, arena, deviations, targets);
    ALLOCATE(context, arena, explained, targets);
    for (int64_t j = 0; j < targets; j++) {
        const TargetFit *fit = &estimate->targets[j];
        (*noises)[j] = fit->residual_squares / (observations - fit->freedom);
        deviations[j] = sqrt((*noises)[j]);
        explained[j] = fit->total_squares > 0 ? 1 - fit->residual_squares / fit->total_squares : 1;
    }
    TRY(state_set(context, &model->state, "degrees_of_freedom", json_real(least)));
    TRY(report_per_target(context, model, "residual_std", deviations));
    return report_per_target(context, model, "r2", explained);
}

static mercer_status fit(mercer_context *context, Arena *arena, const mercer_basis *given,
                         const mercer_dataset *data, Options *options, mercer_model *model) {
    bool ridge = model->kind == &RIDGE_KIND;
    LinearBasis *basis = &linear_of(model)->basis;
    double observations = count_rows(data->weights, data->y.rows).observations;
    LeastSquares problem = {.y = data->y,
                            .weights = data->weights,
                            .intercept = options->intercept,
                            .cutoff = fmax(options->cutoff, 0),
                            .choose = choose_by_validation,
                            .nonnegative = options->positive,
                            .wants_alpha = options->alpha,
                            .wants_covariance = options->error_bars &&
                                                (ridge || observations > (double)data->y.rows)};
    TRY(lambdas_per_target(context, arena, ridge ? options->lambda : 0, options->target_lambdas,
                           data->y.columns, &problem.lambdas));
    TRY(linear_basis_fit(context, model, given, data, options->intercept, !problem.lambdas,
                         &options->scale, basis));
    problem.design = linear_basis_design(basis, data->x);
    Estimate estimate;
    TRY(least_squares_solve(context, arena, &problem, &estimate));
    if (!ridge)
        TRY(solve_standardised_if_better(context, arena, model, data, problem, &estimate));

    TRY(options_save(context, OPTION_TABLE + !ridge, options, &model->state));
    double *noises = NULL;
    if (options->error_bars && estimate.factor.data)
        TRY(estimate_noises(context, arena, model, &estimate, observations, &noises));
    return linear_record(context, arena, model, &estimate, noises, options->error_bars);
}

static mercer_status fit_kind(mercer_context *context, const ModelKind *kind,
                              const mercer_basis *basis, const mercer_dataset *data,
                              const Options *options, mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    Options settings = DEFAULTS;
    TRY(options_accept(context, OPTION_TABLE, options, &settings, sizeof settings));
    if (kind == &LEAST_SQUARES_KIND && (settings.lambda > 0 || settings.target_lambdas))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "least squares takes no lambda, but ridge does");
    if (settings.positive && settings.alpha)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "positive weights have no dual coefficients");

    mercer_model *fitted = NULL;
    Arena arena = {0};
    mercer_status status = linear_begin(context, kind, data, &fitted);
    if (status == MERCER_OK)
        status = arena_finish(&arena, fit(context, &arena, basis, data, &settings, fitted));
    return model_finish(context, status, fitted, model);
}

mercer_status mercer_least_squares_fit(mercer_context *context, const mercer_basis *basis,
                                       const mercer_dataset *data, const Options *options,
                                       mercer_model **model) {
    return fit_kind(context, &LEAST_SQUARES_KIND, basis, data, options, model);
}

mercer_status mercer_ridge_fit(mercer_context *context, const mercer_basis *basis,
                               const mercer_dataset *data, const Options *options,
                               mercer_model **model) {
    return fit_kind(context, &RIDGE_KIND, basis, data, options, model);
}
