#include "solve/ascent.h"

#include "base/matrix.h"

#include <math.h>
#include <string.h>

enum {
    REMEMBERED_STEPS = 2
};

static const double FIRST_RADIUS = 1.5, LARGEST_RADIUS = 3;

/* With less to gain, the corrected curvature is as good as a fresh one. */
static const double NEAR_SUMMIT = 0.5;

/* Operations to spend on one step's quadratic problem, at most. */
static const double STEP_WORK = 3e7;

typedef struct Climber {
    const Objective *objective;
    int64_t count;
    Position *best, trial;
    double radius;
    double *slope; /* of the model, at the trial */
    double *bent;

    /* The latest moves and the fall of the gradient over each, in a ring. */
    double *moves, *falls;
    int64_t move_count;
} Climber;

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Maximises the model over a box, one coordinate at a time, which no scaling disturbs. Sets the
 * trial's theta and returns the promised gain. */
static double propose(const Climber *climber) {
    int64_t p = climber->count;
    const Position *best = climber->best;
    double *theta = climber->trial.theta, *slope = climber->slope;
    memcpy(theta, best->theta, (size_t)p * sizeof *theta);
    memcpy(slope, best->gradient, (size_t)p * sizeof *slope);
    double gain = 0;
    int64_t sweeps = (int64_t)fmin(1e4, 10 + STEP_WORK / (double)(p * p));
    for (double before = -1; sweeps > 0 && gain - before > 1e-7 * gain; sweeps--) {
        before = gain;
        for (int64_t k = 0; k < p; k++) {
            const double *row = best->curvature + k * p;
            double low = fmax(climber->objective->low[k], best->theta[k] - climber->radius);
            double high = fmin(climber->objective->high[k], best->theta[k] + climber->radius);
            double next = fmin(high, fmax(low, theta[k] + slope[k] / fmax(row[k], 1e-9)));
            double move = next - theta[k];
            theta[k] = next;
            gain += move * (slope[k] - move * row[k] / 2);
            for (int64_t l = 0; move != 0 && l < p; l++)
                slope[l] -= move * row[l];
        }
    }
    return gain;
}

/* The BFGS update, with Powell's damping to keep the curvature positive. */
static void correct(const Climber *climber, int64_t which) {
    int64_t p = climber->count;
    const double *move = climber->moves + which % REMEMBERED_STEPS * p;
    const double *fall = climber->falls + which % REMEMBERED_STEPS * p;
    double *curvature = climber->best->curvature, *bent = climber->bent, *blend = climber->slope;
    for (int64_t k = 0; k < p; k++)
        bent[k] = dot(curvature + k * p, move, p);
    double expected = dot(move, bent, p), seen = dot(move, fall, p);
    if (!(expected > 0))
        return;
    double trust = seen >= 0.2 * expected ? 1 : 0.8 * expected / (expected - seen);
    for (int64_t k = 0; k < p; k++)
        blend[k] = trust * fall[k] + (1 - trust) * bent[k];
    seen = dot(move, blend, p);
    for (int64_t k = 0; k < p; k++)
        for (int64_t l = 0; l < p; l++)
            curvature[k * p + l] += blend[k] * blend[l] / seen - bent[k] * bent[l] / expected;
}

/* Returns the length of the move to the trial, in the largest coordinate. */
static double move_length(const Climber *climber) {
    double length = 0;
    for (int64_t k = 0; k < climber->count; k++)
        length = fmax(length, fabs(climber->trial.theta[k] - climber->best->theta[k]));
    return length;
}

/* Moves to the trial if it is higher. A step that failed still tells about the curvature. */
static void learn(Climber *climber, bool with_curvature) {
    int64_t p = climber->count;
    Position *best = climber->best;
    Position trial = climber->trial;
    int64_t place = climber->move_count++ % REMEMBERED_STEPS * p;
    for (int64_t k = 0; k < p; k++) {
        climber->moves[place + k] = trial.theta[k] - best->theta[k];
        climber->falls[place + k] = best->gradient[k] - trial.gradient[k];
    }
    int64_t updates = 1;
    if (trial.value > best->value) {
        updates = with_curvature ? min_int64(climber->move_count, REMEMBERED_STEPS) : 1;
        trial.curvature = with_curvature ? trial.curvature : best->curvature;
        position_copy(p, &trial, best);
    }
    for (; updates > 0; updates--)
        correct(climber, climber->move_count - updates);
}

/* With no better guess, the first step changes each coordinate by about 1. */
static void guess_curvature(int64_t p, Position *position) {
    memset(position->curvature, 0, (size_t)(p * p) * sizeof(double));
    for (int64_t k = 0; k < p; k++)
        position->curvature[k * p + k] = fmax(fabs(position->gradient[k]), 0.1);
}

static mercer_status climb(mercer_context *context, Climber *climber, AscentLimits limits,
                           bool *converged) {
    const Objective *objective = climber->objective;
    Position *best = climber->best;
    TRY(objective->evaluate(context, objective->self, objective->refresh > 0, best));
    if (best->value == -INFINITY)
        return MERCER_OK;
    if (objective->refresh == 0)
        guess_curvature(climber->count, best);
    for (int64_t done = 1;; done++) {
        double promised = propose(climber);
        *converged = !(promised >= fmax(limits.gain, best->rounding));
        if (*converged || done >= limits.evaluations)
            return MERCER_OK;
        bool with_curvature =
            objective->refresh > 0 && done % objective->refresh == 0 && promised > NEAR_SUMMIT;
        TRY(objective->evaluate(context, objective->self, with_curvature, &climber->trial));
        double kept = (climber->trial.value - best->value) / promised;
        double length = move_length(climber);
        if (kept < 0.25)
            climber->radius = length / (kept > 0 ? 1.5 : 2);
        else if (kept > 0.6)
            climber->radius = fmin(LARGEST_RADIUS, fmax(climber->radius, 2 * length));
        if (climber->trial.value > -INFINITY)
            learn(climber, with_curvature);
    }
}

mercer_status position_create(mercer_context *context, Arena *arena, int64_t count,
                              Position *position) {
    ALLOCATE(context, arena, position->theta, count);
    ALLOCATE(context, arena, position->gradient, count);
    ALLOCATE(context, arena, position->curvature, count * count);
    position->value = -INFINITY;
    position->rounding = 0;
    return MERCER_OK;
}

void position_copy(int64_t count, const Position *source, Position *destination) {
    size_t bytes = (size_t)count * sizeof(double);
    memcpy(destination->theta, source->theta, bytes);
    memcpy(destination->gradient, source->gradient, bytes);
    memmove(destination->curvature, source->curvature, (size_t)count * bytes);
    destination->value = source->value;
    destination->rounding = source->rounding;
}

static mercer_status run(mercer_context *context, Arena *arena, const Objective *objective,
                         AscentLimits limits, Position *position, bool *converged) {
    int64_t p = objective->count;
    Climber climber = {objective, p, position, .radius = FIRST_RADIUS};
    TRY(position_create(context, arena, p, &climber.trial));
    ALLOCATE(context, arena, climber.slope, p);
    ALLOCATE(context, arena, climber.bent, p);
    ALLOCATE(context, arena, climber.moves, REMEMBERED_STEPS * p);
    ALLOCATE(context, arena, climber.falls, REMEMBERED_STEPS * p);
    return climb(context, &climber, limits, converged);
}

mercer_status ascent_run(mercer_context *context, const Objective *objective, AscentLimits limits,
                         Position *position, bool *converged) {
    *converged = false;
    Arena arena = {0};
    return arena_finish(&arena, run(context, &arena, objective, limits, position, converged));
}
