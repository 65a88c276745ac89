/* The search explores on a small sample, where evaluations cost little, and follows the best summit
 * through samples three times as large each, where a few steps suffice. */
#include "model/tuning/flats.h"
#include "solve/cholesky.h"

#include <math.h>

enum {
    GROWTH = 3,
    LEAST_SAMPLE = 128,
    ROWS_PER_UNKNOWN = 4,
    MOST_STAGES = 40,

    /* Each sample may take the time of so many evaluations on the most rows allowed. */
    BUDGET = 30,
    MOST_EVALUATIONS = 400
};

/* In log evidence. Parameters that lose 0.5 are one standard error away. */
static const double ROUGH_GAIN = 0.1, FINAL_GAIN = 0.02, LITERAL_GAIN = 1e-4;

/* A model whose held-out error is above this share of the variance has found nothing yet. */
static const double NOTHING_FOUND = 0.9;

static mercer_status start_from(mercer_context *context, const Search *search, const Tuning *warm,
                                Summit *summit) {
    double *theta = summit->position.theta;
    if (warm)
        TRY(free_parameters_read(context, &search->parameters, warm->kernel, theta));
    for (int64_t k = 0; k < search->count; k++) {
        double start = !warm ? search->items[k].start
                       : search_is_noise(search, k)
                           ? log(warm->noise)
                           : length_shortened(&search->items[k], theta[k], log(30));
        theta[k] = search_clamp(search, k, start);
    }
    return MERCER_OK;
}

/* Callers of a literal search may check that the gradient vanishes. With few rows that is free. */
static double literal_gain(int64_t size) {
    return size <= 64 ? LITERAL_GAIN * 1e-6 : LITERAL_GAIN;
}

/* Writes the samples' sizes from the largest down, and returns how many there are. */
static int plan(const Search *search, TuningEffort effort, int64_t sizes[MOST_STAGES]) {
    int64_t unknowns = search->count + search->pool.problem->trend.columns;
    int64_t least =
        max_int64(max_int64(LEAST_SAMPLE, effort.least_rows), ROWS_PER_UNKNOWN * unknowns);
    int count = 0;
    sizes[count++] = min_int64(effort.rows, search->pool.sets.count);
    for (; search->count > 0 && sizes[count - 1] / GROWTH >= least; count++)
        sizes[count] = sizes[count - 1] / GROWTH;
    return count;
}

typedef struct Tuner {
    Search search;
    Summit summit;
    TuningEffort effort;
    double *rates;
    bool *irrelevant;
} Tuner;

static mercer_status run_stage(mercer_context *context, Arena *arena, Tuner *tuner, int64_t size,
                               bool first, bool last) {
    Search *search = &tuner->search;
    Summit *summit = &tuner->summit;
    if (!first)
        summit_revive(search, summit);
    free_parameters_relevance(&search->parameters, summit->position.theta, tuner->rates,
                              tuner->irrelevant);
    TRY(pool_sample(context, arena, &search->pool, size, tuner->rates, &search->sample));
    search->sample_evaluations = 0;
    search->further_evaluations = first ? 40 : 6;

    double affordable = BUDGET * pow((double)tuner->effort.rows / (double)size, 3);
    AscentLimits limits = {ROUGH_GAIN, (int64_t)fmin(MOST_EVALUATIONS, affordable)};
    if (last)
        limits.gain = search->pool.problem->literal ? literal_gain(size) : FINAL_GAIN;
    bool lost = first ? !tuner->effort.warm
                      : !(pow(summit->score.loo_rmse, 2) < NOTHING_FOUND * search->pool.variance) &&
                            affordable > 3 * BUDGET;
    return lost ? search_explore(context, search, limits, tuner->effort.restarts, summit)
                : search_climb(context, search, limits, summit);
}

static mercer_status summarise(mercer_context *context, Arena *arena, const Tuner *tuner,
                               Tuning *tuning) {
    const Search *search = &tuner->search;
    const Summit *summit = &tuner->summit;
    const KernelData *data = &search->pool.problem->data;
    const double *theta = summit->position.theta;
    double *means, *deviations;
    ALLOCATE(context, arena, means, data->x.columns);
    ALLOCATE(context, arena, deviations, data->x.columns);
    matrix_column_moments(data->x, data->weights, means, deviations);
    free_parameters_relevance(&search->parameters, theta, tuner->rates, tuner->irrelevant);
    for (int64_t j = 0; j < data->x.columns; j++)
        tuner->rates[j] *= deviations[j];
    *tuning = (Tuning){.noise = search_noise(search, theta),
                       .parameter_count = search->count,
                       .theta = theta,
                       .rows = summit->score.rows,
                       .log_evidence = summit->score.log_evidence,
                       .loo_rmse = summit->score.loo_rmse,
                       .loo_coverage95 = summit->score.loo_coverage95,
                       .evaluations = search->evaluations,
                       .converged = summit->converged,
                       .relevance = tuner->rates,
                       .irrelevant = tuner->irrelevant};
    if (summit->position.value == -INFINITY)
        tuning->note = "Nothing was tuned: the covariance is not positive definite at any start.";
    else if (!summit->converged)
        tuning->note = "Tuning stopped at its limit of work before it converged: allowing it more "
                       "rows raises that limit.";
    return free_parameters_kernel(context, arena, &search->parameters, theta, &tuning->kernel);
}

mercer_status tuning_run(mercer_context *context, Arena *arena, const TuningProblem *problem,
                         TuningEffort effort, Tuning *tuning) {
    Tuner tuner = {.effort = effort};
    tuner.effort.rows = effort.rows > 0 ? effort.rows : DEFAULT_TUNING_ROWS;
    Search *search = &tuner.search;
    Summit *summit = &tuner.summit;
    Span whole = progress_current_span(context);
    TRY(search_begin(context, arena, problem, search));
    if (search->count > MAX_TUNED_PARAMETERS)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the kernel leaves %" PRId64 " parameters to tune, but the most is %d",
                    search->count, MAX_TUNED_PARAMETERS);
    TRY(position_create(context, arena, search->count, &summit->position));
    ALLOCATE(context, arena, tuner.rates, problem->data.x.columns);
    ALLOCATE(context, arena, tuner.irrelevant, problem->data.x.columns);
    TRY(start_from(context, search, effort.warm, summit));

    int64_t sizes[MOST_STAGES];
    int stages = plan(search, tuner.effort, sizes);
    TRY(mercer_context_check_memory(context, cholesky_bytes(sizes[0], MERCER_FLOAT64), "tuning"));
    for (int stage = stages - 1; stage >= 0; stage--) {
        /* A stage takes about five times as long as the one before. */
        double start = stage == stages - 1 ? 0 : pow(5, -stage - 1), end = pow(5, -stage);
        TRY(progress_within(context, whole, start, end));
        search->span = progress_current_span(context);
        TRY(run_stage(context, arena, &tuner, sizes[stage], stage == stages - 1, stage == 0));
    }
    if (summit->position.value > -INFINITY)
        TRY(summit_settle(context, arena, search, summit));
    else
        TRY(start_from(context, search, NULL, summit));
    TRY(progress_span(context, whole.start, whole.end));
    return summarise(context, arena, &tuner, tuning);
}

mercer_status tuning_is_needed(mercer_context *context, const TuningProblem *problem,
                               bool *needed) {
    *needed = problem->noise.fitted;
    if (*needed)
        return MERCER_OK;
    Arena arena = {0};
    FreeParameters parameters = {0};
    FreeOptions options = {.amplitudes = !problem->literal};
    TRY(arena_finish(&arena, free_parameters_find(context, &arena, problem->kernel, &problem->data,
                                                  options, &parameters)));
    *needed = parameters.count > 0;
    return MERCER_OK;
}

mercer_status tuning_evaluate(mercer_context *context, Arena *arena, const TuningProblem *problem,
                              const double *theta, bool with_gradient, TuningPoint *point) {
    Search search;
    Position position = {0};
    TRY(search_begin(context, arena, problem, &search));
    TRY(pool_sample(context, arena, &search.pool, search.pool.sets.count, NULL, &search.sample));
    ALLOCATE(context, arena, position.theta, search.count);
    if (with_gradient)
        ALLOCATE(context, arena, position.gradient, search.count);
    for (int64_t k = 0; k < search.count; k++)
        position.theta[k] = theta ? theta[k] : search.items[k].start;
    Span whole = search.span = progress_current_span(context);
    BlockScore score;
    TRY(search_evaluate(context, &search, &position, &score));
    for (int64_t k = 0; with_gradient && position.value == -INFINITY && k < search.count; k++)
        position.gradient[k] = 0;
    *point = (TuningPoint){search.count, position.value, position.gradient};
    return progress_span(context, whole.start, whole.end);
}
