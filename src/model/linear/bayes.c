/* Bayesian linear regression: see include/mercer/linear.h for the model. With the prior covariance
 * L L', it is ridge regression on the features L' phi. */
#include "base/options.h"
#include "gram/features/method.h"
#include "model/expansion.h"
#include "model/linear/linear.h"
#include "solve/least_squares/variances.h"

typedef mercer_bayes_options Options;

static const double MOST_STEPS = 1e6;

static const Options DEFAULTS = {.size = sizeof(Options),
                                 .noise = NAN,
                                 .prior = NAN,
                                 .intercept = true,
                                 .restricted = true,
                                 .noise_hyperprior = {0, 0, NAN},
                                 .prior_hyperprior = {1e-6, NAN, NAN},
                                 .most_steps = 1000,
                                 .tolerance = 1e-9};

#define FIELD(name, type, choices, help)                                                           \
    { #name, help, MERCER_OPTION_##type, offsetof(Options, name), 0, choices }

static const mercer_option OPTION_TABLE[] = {
    FIELD(noise, NUMBER, NULL, "the variance of the noise (default: auto, by the evidence)"),
    FIELD(prior, NUMBER, NULL, "the prior variance of each weight (default: auto, likewise)"),
    FIELD(intercept, FLAG, NULL, "fit a constant term, which has a flat prior"),
    FIELD(scale, CHOICE, SCALING_NAMES, "how columns are scaled"),
    {0}};

void mercer_bayes_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_bayes_option_table(void) {
    return OPTION_TABLE;
}

static bool is_valid(mercer_hyperprior h) {
    return h.shape >= 0 && isfinite(h.shape) && !(h.rate < 0) && !isinf(h.rate) &&
           !(h.start <= 0) && !isinf(h.start);
}

static mercer_status settle(mercer_context *context, Options *options) {
    if (options->noise == 0 || options->prior == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s is 0, but must be more",
                    options->noise == 0 ? "noise" : "prior");
    if (!is_valid(options->noise_hyperprior) || !is_valid(options->prior_hyperprior))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a hyperprior must be finite, with a shape and a rate of 0 or more and a start "
                    "above 0");
    if (!(options->most_steps >= 1 && options->tolerance > 0))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "most_steps is %g and tolerance is %g, but both must be positive",
                    options->most_steps, options->tolerance);
    options->most_steps = fmin(options->most_steps, MOST_STEPS);
    if (options->covariance && isnan(options->prior))
        options->prior = 1;
    return MERCER_OK;
}

static mercer_status report_evidence(mercer_context *context, Arena *arena, mercer_model *model,
                                     const Estimate *estimate, const VarianceSearch *search,
                                     RowCount count) {
    const Options *options = search->options;
    double total = 0, *priors;
    ALLOCATE(context, arena, priors, model->target_count);
    for (int64_t j = 0; j < model->target_count; j++) {
        const TargetFit *fit = &estimate->targets[j];
        PathPoint point = {fit->lambda, fit->residual_squares, fit->weight_squares,
                           .log_determinant = fit->log_determinant};
        total += ridge_log_evidence(point, search->noises[j], count, options->intercept,
                                    options->restricted);
        priors[j] = isnan(options->prior) ? search->noises[j] / fit->lambda : options->prior;
    }
    TRY(report_per_target(context, model, "noise", search->noises));
    TRY(report_per_target(context, model, "prior", priors));
    TRY(state_set(context, &model->state, "log_evidence",
                  isfinite(total) ? json_real(total) : json_null()));
    if (search->steps == 0)
        return MERCER_OK;
    Matrix scores;
    TRY(state_add_array(context, &model->state, "scores", 1, search->steps + 1, &scores));
    matrix_copy(mercer_matrix_float64(search->scores, 1, scores.columns), scores);
    return state_set(context, &model->state, "evidence_steps", json_integer(search->steps));
}

static mercer_status fit(mercer_context *context, Arena *arena, const mercer_basis *given,
                         const mercer_dataset *data, Options *options, mercer_model *model) {
    int64_t targets = data->y.columns;
    LinearBasis *basis = &linear_of(model)->basis;
    TRY(linear_basis_fit(context, model, given, data, options->intercept, isnan(options->prior),
                         &options->scale, basis));
    VarianceSearch search = {.options = options};
    ALLOCATE(context, arena, search.noises, targets);
    ALLOCATE(context, arena, search.scores, (int64_t)options->most_steps + 1);
    matrix_fill(mercer_matrix_float64(search.noises, 1, targets), options->noise);
    LeastSquares problem = {linear_basis_design(basis, data->x),
                            data->y,
                            data->weights,
                            options->intercept,
                            .choose = choose_by_evidence,
                            .chooser = &search,
                            .wants_covariance = true};
    TRY(lambdas_per_target(context, arena, options->noise / options->prior, NULL, targets,
                           &problem.lambdas));
    if (options->covariance) {
        TRY(prior_factor(context, arena, options->covariance, basis->map.dimension,
                         &problem.prior));
        problem.prior = matrix_transposed(problem.prior);
    }
    Estimate estimate;
    TRY(least_squares_solve(context, arena, &problem, &estimate));
    TRY(options_save(context, OPTION_TABLE, options, &model->state));
    RowCount count = count_rows(data->weights, data->y.rows);
    TRY(report_evidence(context, arena, model, &estimate, &search, count));
    if (options->covariance) {
        Matrix kept;
        TRY(state_add_array(context, &model->state, "prior_covariance", problem.prior.rows,
                            problem.prior.rows, &kept));
        matrix_copy(*options->covariance, kept);
    }
    /* An intercept explains a lone row whatever the noise, so the evidence cannot find that. */
    bool unknown = isnan(options->noise) && options->restricted && options->intercept &&
                   count.observations <= 1;
    return linear_record(context, arena, model, &estimate, unknown ? NULL : search.noises, true);
}

mercer_status mercer_bayes_fit(mercer_context *context, const mercer_basis *basis,
                               const mercer_dataset *data, const Options *options,
                               mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    Options settings = DEFAULTS;
    TRY(options_accept(context, OPTION_TABLE, options, &settings, sizeof settings));
    TRY(settle(context, &settings));

    mercer_model *fitted = NULL;
    Arena arena = {0};
    mercer_status status = linear_begin(context, &BAYES_KIND, data, &fitted);
    if (status == MERCER_OK)
        status = arena_finish(&arena, fit(context, &arena, basis, data, &settings, fitted));
    return model_finish(context, status, fitted, model);
}
