/* The inside of a Gaussian process: see include/mercer/gp.h for the model.
 *
 * With A = K + diag(noise) = L L' on the distinct rows, and T and U as in likelihood.h, a point
 * with covariances k and trend terms h has
 *
 *     mean = k' alpha + h' beta,    variance = k(x, x) - |inverse(L) k|^2 + |T' h - U' k|^2. */
#ifndef MERCER_MODEL_GP_GP_H
#define MERCER_MODEL_GP_GP_H

#include "gram/features/map.h"
#include "model/expansion.h"
#include "model/tuning/tuning.h"
#include "solve/likelihood.h"

#include <mercer/gp.h>

/* Fills in a model that model_begin started as GP_KIND, for model_finish. The data and the options
 * have been checked. A `tuning` that is not NULL gives the kernel and the noise, and nothing more
 * is tuned; it was made on the columns that the options' `scale` gives, and with their
 * target_scales. With `factor_now`, the posterior is made however large it is. */
mercer_status gp_fit(mercer_context *context, const mercer_kernel *kernel,
                     const mercer_dataset *data, const mercer_gp_options *options,
                     const Tuning *tuning, bool factor_now, mercer_model *model);

/* Equal rows are one observation, at their precision-weighted mean, which is exact. */
typedef struct Merged {
    Matrix y; /* (target - offset) / target_scale */
    double *offsets, *noise;
    double least_noise, greatest_noise;
    Matrix trend;

    /* What the scatter about those means says. */
    int64_t measurements;  /* rows, with the copies that have no noise counted once */
    double *scatter;       /* for each target, the sum of squared deviations over variances */
    double log_normaliser; /* of its density, for one target */
    bool contradictory;    /* some equal rows have different targets, but no noise */
} Merged;

enum {
    POSTERIOR_MISSING,
    POSTERIOR_BEING_MADE,
    POSTERIOR_READY
};

typedef struct Posterior {
    _Atomic int state;
    Arena arena;
    Cholesky factor;
    Likelihood likelihood;
    double jitter;
} Posterior;

/* For a kernel of finite rank. Its posterior has no factor, and of the likelihood only T. */
typedef struct WeightSpace {
    FeatureMap map;
    Matrix theta; /* without data, if the model is in function space */
    Matrix centre, slope_units;
    double log_evidence;
} WeightSpace;

typedef struct Gp {
    OpenExpansion expansion; /* on the first of each set of equal rows */
    mercer_gp_mean mean;
    double noise, mean_row_noise;
    Matrix observations, target_means, target_scales;
    Matrix noises; /* each row's variance */
    Matrix groups; /* each row's place among the distinct ones, or -1 if it has no weight */
    Merged merged;
    WeightSpace space;

    int64_t term_count;
    const char **component_names;

    /* The one part of a model that changes: once, through gp_posterior. */
    Posterior *posterior;
    const double *packed_factor; /* from a file, or NULL */
    bool factor_now;
} Gp;

extern const mercer_option *const GP_RECORDED_OPTIONS;

static inline double gp_scale(const Gp *gp, int64_t target) {
    return matrix_get(gp->target_scales, 0, target);
}

static inline bool gp_has_weights(const Gp *gp) {
    return gp->space.theta.data != NULL;
}

static inline int64_t gp_slope_count(const Gp *gp) {
    return gp->expansion.slopes.rows;
}

static inline int64_t gp_group(const Gp *gp, int64_t row) {
    return (int64_t)matrix_get(gp->groups, row, 0);
}

/* One row's target, in the units of the merged ones. */
static inline double gp_target(const Gp *gp, int64_t row, int64_t target) {
    double centred = matrix_get(gp->observations, row, target) - gp->merged.offsets[target];
    return centred / gp_scale(gp, target);
}

/* state.c */

/* Validates the state, and makes *result the model's predictor. */
mercer_status gp_read(mercer_context *context, mercer_model *model, Gp **result);

/* Fails unless the model is a Gaussian process. */
mercer_status gp_of(mercer_context *context, const mercer_model *model, const Gp **gp);

/* Whether the factor is made by the fit, and saved. */
bool gp_keeps_factor(const Gp *gp);

/* rows.c */

static inline Matrix last_rows(const State *state, const char *name, int64_t count) {
    Matrix all = *state_find_array(state, name);
    return matrix_rows(all, all.rows - count, count);
}

/* Fills in the last rows of the state's "observations", "row_noise" and "row_weights", and marks
 * those of weight 0 with -1 in "groups". */
mercer_status gp_record_rows(mercer_context *context, const mercer_dataset *data,
                             const double *row_noise, const State *state);

/* Numbers the sets of equal rows of x in `groups`, but for the rows that are marked -1. */
mercer_status gp_group_rows(mercer_context *context, const Program *program, mercer_gp_mean mean,
                            Matrix x, Matrix groups);

mercer_status gp_merge(mercer_context *context, Arena *arena, Gp *gp);

/* The terms of the mean function at x: none, 1, or 1 and x - centres. */
mercer_status gp_trend(mercer_context *context, Arena *arena, mercer_gp_mean mean, Matrix centres,
                       Matrix x, Matrix *trend);

/* posterior.c */

mercer_status gp_check_factor_memory(mercer_context *context, int64_t size);

/* Factors K + diag(noise) + jitter I, and raises the posterior's jitter if it must. */
mercer_status gp_factor(mercer_context *context, const Operator *k, const double *noise,
                        Posterior *posterior);

/* Completes a posterior that has its factor. */
mercer_status gp_condition(mercer_context *context, const Gp *gp, Posterior *posterior);

/* Makes the posterior if no thread has yet, or waits for the one that is making it. */
mercer_status gp_posterior(mercer_context *context, const Gp *gp, const Posterior **result);

int64_t gp_trend_rank(const Gp *gp, const Posterior *posterior);

/* The log evidence of all rows in the targets' own units, from that of the merged ones. */
double gp_whole_evidence(const Gp *gp, double merged_evidence, int64_t trend_rank);

double gp_log_evidence(const Gp *gp, const Posterior *posterior);

/* solve.c */

/* Refuses a kernel that is not a covariance on the rows x. */
mercer_status gp_require_definite(mercer_context *context, const Program *program, Matrix x);

/* Finds the means, and the posterior too unless that can wait. `rows` are the distinct rows as the
 * kernel sees them. */
mercer_status gp_solve(mercer_context *context, mercer_model *model, Gp *gp, Matrix rows,
                       bool fit_scales);

/* For the merged targets. */
typedef struct Means {
    Matrix alpha, beta;
} Means;

/* Gives each target the scale of greatest evidence, which makes its error bars its own, and merges
 * the rows again. The means do not depend on it. */
mercer_status gp_fit_scales(mercer_context *context, mercer_model *model, Gp *gp, Matrix alpha);

mercer_status gp_record_solution(mercer_context *context, mercer_model *model, const Gp *gp,
                                 Means means, const char *solver);

/* Marks a posterior with its factor and likelihood as ready, and records its solution. */
mercer_status gp_adopt_posterior(mercer_context *context, mercer_model *model, Gp *gp);

/* refined.c */

/* Leaves *solved false where only a float64 factor will do, or would be quicker. */
mercer_status gp_refine_means(mercer_context *context, Arena *arena, const Gp *gp,
                              const Operator *k, Means *means, bool *solved);

/* spread.c */

/* All of the process, or a component of it. */
typedef struct Part {
    const Gp *gp;
    const Posterior *posterior; /* NULL for the prior */
    const Basis *basis;         /* NULL for the mean function alone, and in weight space */
    bool trend;
    int64_t first_feature, end_feature; /* in weight space */

    /* For variances: what to add to them, and a precomputed kernel's column of k(x, x). */
    double noise;
    Matrix similarities;
} Part;

/* For a block of points, a row for each. Both are on the host. */
typedef struct Projection {
    Matrix explained; /* inverse(L) k */
    Matrix added;     /* T' h - U' k */
} Projection;

mercer_status gp_whole(mercer_context *context, const Gp *gp, bool prior, Part *part);

/* x is a view, in the sense of expansion_view. */
mercer_status gp_project(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                         Projection *projection);

/* Is given a view of some rows, their rows of the output, and an arena for the block. */
typedef mercer_status BlockWork(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                                Matrix out);

/* Works through the raw rows x in bounded memory, as a stage of progress. */
mercer_status gp_in_blocks(mercer_context *context, const char *stage, BlockWork *work,
                           const Part *part, Matrix x, Matrix out);

/* out (m x t) = the variances at the raw rows x. */
mercer_status gp_variance(mercer_context *context, const Part *part, Matrix x, Matrix out);

mercer_status gp_allocate_square(mercer_context *context, Arena *arena, int64_t size,
                                 Matrix *square);

/* Such an `out` = the covariance for a target of scale 1. The prior's variances go to the column
 * `prior_variances`, unless that is NULL. */
mercer_status gp_covariance(mercer_context *context, const Gp *gp, const mercer_gp_query *query,
                            Matrix out, const Matrix *prior_variances);

mercer_status gp_check_query(mercer_context *context, const mercer_model *model,
                             const mercer_gp_query *query, bool diagonal, const Gp **gp);

mercer_status gp_predict_spread(mercer_context *context, const mercer_model *model, Matrix x,
                                const Spread *out);

/* gaps.c */

/* For a model with an encoding, a caller's x and its features: raises the function's variance in
 * the rows where a value had to be guessed. */
mercer_status gp_widen_for_gaps(mercer_context *context, Arena *arena, const mercer_model *model,
                                Matrix x, Matrix features, const Spread *spread);

/* hold_out.c */

mercer_status gp_hold_out(mercer_context *context, Arena *arena, const mercer_model *model,
                          const mercer_dataset *data, HeldOut *out);

/* components.c */

mercer_status gp_name_components(mercer_context *context, mercer_model *model, Gp *gp);

/* out (m x t) = the mean function at the raw rows x. */
mercer_status gp_mean_function(mercer_context *context, Arena *arena, const Gp *gp, Matrix x,
                               Matrix out);

/* weights_fit.c */

bool gp_suits_weights(const mercer_model *model, const Gp *gp);

/* As gp_solve. Leaves *solved false if function space must serve after all. */
mercer_status gp_solve_weights(mercer_context *context, mercer_model *model, Gp *gp,
                               bool fit_scales, bool *solved);

/* weights.c */

mercer_status gp_read_weights(mercer_context *context, mercer_model *model, Gp *gp);

/* out = the features of the mean's slopes, and then the kernel's, for a view x. `self` is the Gp.
 */
mercer_status gp_features(mercer_context *context, const void *self, Matrix x, Matrix out);

/* The part's h, for a view x. */
mercer_status gp_weight_terms(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                              Matrix *terms);

/* out = the derivative of pulls . h with respect to the view x, row by row. */
mercer_status gp_weight_pull_back(mercer_context *context, const Gp *gp, Matrix x, Matrix pulls,
                                  Matrix out);

/* These take raw rows. */
mercer_status gp_weight_mean(mercer_context *context, const Part *part, Matrix x, Matrix out);
mercer_status gp_weight_gradient(mercer_context *context, const Part *part, Matrix x, Matrix out);

#endif
