#include "model/tuning/search.h"

#include "kernel/coordinates.h"

#include <math.h>
#include <string.h>

/* Of the targets' variance. */
static const double FIRST_NOISE = 0.1, GREATEST_NOISE = 100;

/* The curvature needs few digits, and a long nudge keeps rounding out of them. */
static const double NUDGE = 1e-2;

/* The most that the curvature may cost, in evaluations. */
static const double COSTLIEST_CURVATURE = 20;

enum {
    MOST_RETREATS = 24
};

static FreeParameter describe_noise(const Pool *pool) {
    TuningNoise noise = pool->problem->noise;
    const double *weights = pool->problem->data.weights;
    double variance = log(pool->variance);
    for (int64_t i = 0; weights && i < pool->y.rows; i++)
        variance += log(weights[i]) / (double)pool->y.rows;
    double start = noise.variance > 0 ? log(noise.variance) : variance + log(FIRST_NOISE);
    double low = noise.low > 0 ? log(noise.low) : fmin(start, variance + log(LEAST_NOISE));
    double high = fmax(fmax(start, low), variance + log(GREATEST_NOISE));
    if (noise.high > 0 && isfinite(noise.high))
        high = log(noise.high);
    low = fmin(low, high);
    return (FreeParameter){"",
                           "noise",
                           ROLE_AMPLITUDE,
                           -1,
                           ALL_COLUMNS,
                           .start = fmin(high, fmax(low, start)),
                           .natural = fmin(high, fmax(low, variance + log(FIRST_NOISE))),
                           .low = low,
                           .high = high};
}

mercer_status search_begin(mercer_context *context, Arena *arena, const TuningProblem *problem,
                           Search *search) {
    *search = (Search){0};
    TRY(pool_begin(context, arena, problem, &search->pool));
    FreeOptions options = {!problem->literal, search->pool.variance};
    TRY(free_parameters_find(context, arena, problem->kernel, &problem->data, options,
                             &search->parameters));
    search->count = search->parameters.count + problem->noise.fitted;
    double *theta;
    ALLOCATE(context, arena, search->items, search->count);
    ALLOCATE(context, arena, search->low, search->count);
    ALLOCATE(context, arena, search->high, search->count);
    ALLOCATE(context, arena, theta, search->count);
    for (int64_t k = 0; k < search->count; k++) {
        search->items[k] = search_is_noise(search, k) ? describe_noise(&search->pool)
                                                      : search->parameters.items[k];
        search->low[k] = search->items[k].low;
        search->high[k] = search->items[k].high;
        theta[k] = search->items[k].start;
    }
    Program program;
    TRY(free_parameters_program(context, arena, &search->parameters, theta, &program));
    TRY(program_check_domain(context, &program, "x", problem->data.x));
    search->kernel_cost = program_cost(&program, problem->data.x);
    return pool_group(context, arena, &program, &search->pool);
}

double search_noise(const Search *search, const double *theta) {
    TuningNoise noise = search->pool.problem->noise;
    return noise.fitted ? exp(theta[search->count - 1]) : noise.variance;
}

static mercer_status nudge(mercer_context *context, Arena *arena, const Search *search,
                           const double *theta, Hyperparameters *at) {
    Program *programs;
    double *nudges, *moved;
    ALLOCATE(context, arena, programs, search->count);
    ALLOCATE(context, arena, nudges, search->count);
    ALLOCATE(context, arena, moved, search->count);
    memcpy(moved, theta, (size_t)search->count * sizeof *theta);
    for (int64_t k = 0; k < search->count; k++) {
        const FreeParameter *item = &search->items[k];
        /* A period's change is multiplied by the radians in the span. */
        nudges[k] =
            NUDGE / (item->role == ROLE_PERIOD ? 1 + 2 * M_PI * exp(item->span - theta[k]) : 1);
        moved[k] += nudges[k];
        TRY(free_parameters_program(context, arena, &search->parameters, moved, &programs[k]));
        moved[k] = theta[k];
    }
    at->nudged = programs;
    at->nudges = nudges;
    return MERCER_OK;
}

/* How many evaluations there will be is not known, so each takes a share of what is left. */
static mercer_status report(mercer_context *context, Search *search) {
    double done = (double)search->sample_evaluations++;
    search->evaluations++;
    double total = done + 1 + search->further_evaluations;
    return progress_within(context, search->span, done / total, (done + 1) / total);
}

static mercer_status evaluate(mercer_context *context, Arena *arena, Search *search,
                              Position *position, BlockScore *first) {
    size_t p = (size_t)search->count;
    TRY(report(context, search));
    Program program;
    TRY(free_parameters_program(context, arena, &search->parameters, position->theta, &program));
    Hyperparameters at = {&search->parameters, search->count, &program,
                          .noise = search_noise(search, position->theta)};
    if (position->gradient)
        memset(position->gradient, 0, p * sizeof(double));
    if (position->curvature) {
        memset(position->curvature, 0, p * p * sizeof(double));
        TRY(nudge(context, arena, search, position->theta, &at));
    }
    Span whole = progress_current_span(context);
    position->value = position->rounding = 0;
    for (int b = 0; b < search->sample.block_count && position->value > -INFINITY; b++) {
        BlockScore score;
        TRY(progress_within(context, whole, b > 0, 1));
        TRY(block_score(context, &search->pool, &search->sample.blocks[b], &at, &score,
                        position->gradient, position->curvature));
        position->value += score.log_evidence;
        position->rounding += score.rounding;
        if (b == 0)
            *first = score;
    }
    return MERCER_OK;
}

mercer_status search_evaluate(mercer_context *context, Search *search, Position *position,
                              BlockScore *score) {
    *score = (BlockScore){-INFINITY, 0, NAN, NAN, 0};
    Arena arena = {0};
    mercer_status status = arena_finish(&arena, evaluate(context, &arena, search, position, score));
    if (status != MERCER_NUMERICAL_ERROR)
        return status;
    position->value = -INFINITY; /* a scale overflows */
    return MERCER_OK;
}

typedef struct Climb {
    Search *search;
    Summit *summit;
    double highest;
} Climb;

static mercer_status evaluate_for_ascent(mercer_context *context, void *self, bool with_curvature,
                                         Position *position) {
    Climb *climb = self;
    Position wanted = *position;
    wanted.curvature = with_curvature ? position->curvature : NULL;
    BlockScore score;
    TRY(search_evaluate(context, climb->search, &wanted, &score));
    position->value = wanted.value;
    position->rounding = wanted.rounding;
    if (wanted.value > climb->highest || climb->highest == -INFINITY) {
        climb->highest = wanted.value;
        climb->summit->score = score;
    }
    return MERCER_OK;
}

/* Spaces the curvatures so that they take about as long as the rest. */
static int64_t choose_refresh(const Search *search) {
    double n = (double)search->sample.blocks[0].sets.count, t = (double)search->pool.y.columns;
    double curvature = (double)search->count * (search->kernel_cost / 2 + 4 * t);
    double ratio = curvature / (n + 3 * search->kernel_cost + 6 * t);
    return ratio > COSTLIEST_CURVATURE ? 0 : (int64_t)ceil(ratio / 2);
}

/* More noise and shorter lengths both move the covariance towards a diagonal one. */
static bool retreat(const Search *search, double *theta) {
    int64_t noise = search->parameters.count;
    if (noise < search->count && theta[noise] < search->high[noise]) {
        theta[noise] = search_clamp(search, noise, theta[noise] + log(30));
        return true;
    }
    bool moved = false;
    for (int64_t k = 0; k < search->parameters.count; k++) {
        double shorter = search_clamp(search, k, theta[k] - search->items[k].stretch * M_LN2);
        moved |= shorter != theta[k];
        theta[k] = shorter;
    }
    return moved;
}

mercer_status search_climb(mercer_context *context, Search *search, AscentLimits limits,
                           Summit *summit) {
    Climb climb = {search, summit, -INFINITY};
    Objective objective = {search->count,       search->low, search->high,
                           evaluate_for_ascent, &climb,      choose_refresh(search)};
    for (int retreats = 0;; retreats++) {
        TRY(ascent_run(context, &objective, limits, &summit->position, &summit->converged));
        if (summit->position.value > -INFINITY || retreats == MOST_RETREATS ||
            !retreat(search, summit->position.theta))
            return MERCER_OK;
    }
}
