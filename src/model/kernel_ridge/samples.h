/* The held-out error of kernel ridge regression, on all of the data or on a random part. Repeated
 * rows in one group are merged first, so that they cost nothing. */
#ifndef MERCER_MODEL_KERNEL_RIDGE_SAMPLES_H
#define MERCER_MODEL_KERNEL_RIDGE_SAMPLES_H

#include "model/repeats.h"
#include "solve/holdout.h"

typedef struct Population {
    Repeats repeats;       /* its targets are in `units`, and centred if there is an intercept */
    const double *units;   /* each target's standard deviation, or if that is 0 its size, or 1 */
    const int64_t *labels; /* the group of each row */
    int64_t *order;        /* of the merged rows: a sample is the first so many */
    int64_t size;          /* how many of those there are */
    bool intercept, precomputed;
} Population;

typedef struct Sample {
    HoldoutProblem problem; /* without k */
    Matrix x;               /* merged rows, group by group */
    int64_t *sets;          /* which merged row each one is */
    Selection targets;
    int64_t rows;    /* before merging */
    double weight;   /* of them all */
    double *scatter; /* for each target, the weighted squares that merging took away */
} Sample;

/* `labels` must name two groups or more. `seen` is the columns of x that the kernel reads. */
mercer_status population_make(mercer_context *context, Arena *arena, const WeightedRows *rows,
                              Matrix seen, const int64_t *labels, Population *population);

/* `size` merged rows, at least 2, and up to `most_targets` evenly spaced targets. */
mercer_status sample_draw(mercer_context *context, Arena *arena, const Population *population,
                          int64_t size, int64_t most_targets, Sample *sample);

/* holdout_begin for a kernel on the sample. */
mercer_status sample_hold_out(mercer_context *context, Arena *arena, const Sample *sample,
                              const Program *program, int64_t lambda_count, Holdout **holdout);

/* Each target's weighted mean square error in the population's units, which is 1 - R^2. Infinite if
 * the system is singular. */
mercer_status sample_errors(mercer_context *context, const Sample *sample, Holdout *holdout,
                            double lambda, double *errors);

#endif
