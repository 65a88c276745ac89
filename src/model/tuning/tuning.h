/* Choosing a Gaussian process's kernel parameters and noise, by the greatest evidence. */
#ifndef MERCER_MODEL_TUNING_TUNING_H
#define MERCER_MODEL_TUNING_TUNING_H

#include "kernel/free.h"

enum {
    DEFAULT_TUNING_ROWS = 3000,
    MAX_TUNED_PARAMETERS = 4096
};

/* Row i has the noise variance (known_i + variance) / weight_i. */
typedef struct TuningNoise {
    const double *known; /* or NULL */
    bool fitted;
    double variance;  /* if it is fitted, its start; 0 takes that from the data */
    double low, high; /* bounds on a fitted variance; 0 takes one from the data */
} TuningNoise;

typedef struct TuningProblem {
    const mercer_kernel *kernel; /* as written */
    KernelData data;             /* with positive weights, or none */
    Matrix y;                    /* the targets share the kernel and the noise */
    Matrix trend;                /* likelihood.h's H: no columns, or ones in the first */
    TuningNoise noise;

    /* Take the problem to the letter, as scikit-learn does: add no amplitudes to the kernel, and
     * count every copy of a row as a measurement. */
    bool literal;

    /* The same rows before any scaling, which would hide rounded copies. These may be left out. */
    Matrix given_x, given_y;
} TuningProblem;

typedef struct Tuning {
    const mercer_kernel *kernel; /* resolved, and owned by the arena */
    double noise;                /* TuningNoise's variance */

    /* theta is in the order of free.h, and ends with the noise if that is fitted. */
    int64_t parameter_count;
    const double *theta;

    /* On the largest sample, of `rows` rows: the same sample for every kernel. Rows with equal
     * inputs are held out together. The error is over all targets. */
    int64_t rows;
    double log_evidence, loo_rmse, loo_coverage95;

    int64_t evaluations; /* on samples of any size */
    bool converged;
    const char *note; /* a sentence for the report, or NULL */

    /* For each column: its standard deviation over its shortest length, and whether all that reads
     * it is lengths at their upper bounds. */
    const double *relevance;
    const bool *irrelevant;
} Tuning;

/* All zeros are the defaults. Random choices follow the context's seed. */
typedef struct TuningEffort {
    int64_t rows;       /* the most distinct rows in one factorisation; 0 for the default */
    int restarts;       /* random starts, besides those from the data */
    const Tuning *warm; /* a result for a kernel of the same shape, to go on from; or NULL */
    int64_t least_rows; /* of any sample but the last, so that a warm start keeps what it knows */
} TuningEffort;

/* Whether there is anything to tune. If not, kernel_resolve gives the model's kernel. */
mercer_status tuning_is_needed(mercer_context *context, const TuningProblem *problem, bool *needed);

/* The result lives in the arena. Reports progress within the current span. */
mercer_status tuning_run(mercer_context *context, Arena *arena, const TuningProblem *problem,
                         TuningEffort effort, Tuning *tuning);

typedef struct TuningPoint {
    int64_t parameter_count;
    double log_evidence;    /* -infinity where the covariance is not positive definite */
    const double *gradient; /* with respect to theta, and 0 there; NULL unless asked for */
} TuningPoint;

/* The evidence on all rows at theta, or for a NULL theta at the start. */
mercer_status tuning_evaluate(mercer_context *context, Arena *arena, const TuningProblem *problem,
                              const double *theta, bool with_gradient, TuningPoint *point);

#endif
