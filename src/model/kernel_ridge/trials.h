/* The candidates that a search for kernel ridge's settings has tried on one sample. A candidate is
 * a number of steps by which all free lengths are stretched, and a place in a list of lambdas. */
#ifndef MERCER_MODEL_KERNEL_RIDGE_TRIALS_H
#define MERCER_MODEL_KERNEL_RIDGE_TRIALS_H

#include "kernel/free.h"
#include "model/kernel_ridge/samples.h"

enum {
    STEPS_PER_DOUBLING = 4
};

typedef struct Candidates {
    FreeParameters free;
    double *base; /* theta at step 0 */
    int64_t least_step, most_step;
    const double *lambdas; /* rising */
    int64_t lambda_count;
} Candidates;

typedef struct Trial {
    int64_t step, place;
    double error, rmse; /* both averaged over the targets; the first is 1 - R^2 */
    double loss;        /* what the search minimises: the error, with any caution */
    const struct Trial *earlier;
} Trial;

typedef struct Trials {
    Arena *arena;
    const Candidates *candidates;
    const Population *population;
    Sample sample;
    int64_t lambdas_per_step; /* how many are expected, which decides how they are computed */
    int64_t expected;         /* how many trials, for the progress within `span` */
    Span span;
    double caution; /* the share of the error that each place below the last lambda adds to it */

    const Trial *last, *best;
    double *errors; /* of each target, in the last trial */
    int64_t count;

    /* What is prepared for the step of the last trial. Release it at the end. */
    Arena opened;
    Holdout *holdout;
} Trials;

/* Sets the range of steps: those from `base` that move some length within its bounds. */
void candidates_set_steps(Candidates *candidates);

mercer_status candidates_theta(mercer_context *context, Arena *arena, const Candidates *candidates,
                               int64_t step, double **theta);

/* Makes a new trial. */
mercer_status trials_add(mercer_context *context, Trials *trials, int64_t step, int64_t place);

/* The loss of a candidate, from an earlier trial if there was one. */
mercer_status trials_loss(mercer_context *context, Trials *trials, int64_t step, int64_t place,
                          double *loss);

/* The best trial at one step, or NULL. */
const Trial *trials_best_at(const Trials *trials, int64_t step);

#endif
