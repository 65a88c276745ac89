/* A set's rows have the noise variances v_i and the precisions p_i = 1 / v_i. As one row, it has
 * the variance v = 1 / sum p_i and the target m = v sum p_i y_i. The whole problem's alpha and P
 * follow from the merged one's:
 *
 *     alpha_i = p_i (y_i - m) + p_i v alpha,    P_ii = p_i (1 - p_i v) + (p_i v)^2 P. */
#include "model/tuning/block.h"

#include "gram/evidence.h"

#include <math.h>

static const double NORMAL_975 = 1.959963984540054;

typedef struct Scorer {
    const Pool *pool;
    const Block *block;
    const Hyperparameters *at;
    EvidenceProblem merged;
    Evidence evidence;
} Scorer;

static double weight_of(const Pool *pool, int64_t row) {
    return pool->problem->data.weights ? pool->problem->data.weights[row] : 1;
}

static double row_variance(const Pool *pool, double noise, int64_t row) {
    const TuningProblem *problem = pool->problem;
    double variance =
        (noise + (problem->noise.known ? problem->noise.known[row] : 0)) / weight_of(pool, row);
    return variance > 0 || problem->literal ? variance : LEAST_NOISE * pool->variance;
}

static Selection set_rows(const Scorer *scorer, int64_t k) {
    return group_rows(&scorer->pool->sets, selected(scorer->block->sets, k));
}

static mercer_status merge_noise(mercer_context *context, Arena *arena, const Scorer *scorer,
                                 double noise, const double **merged) {
    double *variances;
    ALLOCATE(context, arena, variances, scorer->block->sets.count);
    for (int64_t k = 0; k < scorer->block->sets.count; k++) {
        Selection rows = set_rows(scorer, k);
        variances[k] = row_variance(scorer->pool, noise, selected(rows, 0));
        for (int64_t r = 1; r < rows.count; r++)
            variances[k] /= 1 + variances[k] / row_variance(scorer->pool, noise, selected(rows, r));
    }
    *merged = variances;
    return MERCER_OK;
}

/* Sets the merged targets, and returns the log density of the rows about them. */
static double merge_targets(const Scorer *scorer, int64_t k) {
    Selection rows = set_rows(scorer, k);
    Matrix y = scorer->pool->y;
    double *means = matrix_address(scorer->merged.y, k, 0);
    matrix_copy(matrix_rows(y, selected(rows, 0), 1), matrix_rows(scorer->merged.y, k, 1));
    if (rows.count == 1)
        return 0;
    double total = 0, squares = 0;
    double logs = -log(2 * M_PI * scorer->merged.noise[k]);
    for (int64_t r = 0; r < rows.count; r++) {
        double precision = 1 / row_variance(scorer->pool, scorer->at->noise, selected(rows, r));
        total += precision;
        logs += log(2 * M_PI / precision);
        for (int64_t j = 0; j < y.columns; j++) {
            double gap = matrix_get(y, selected(rows, r), j) - means[j];
            means[j] += gap * precision / total;
            squares += precision * gap * gap * (1 - precision / total);
        }
    }
    return -(squares + (double)y.columns * logs) / 2;
}

static mercer_status add_nudges(mercer_context *context, Arena *arena, Scorer *scorer) {
    const Hyperparameters *at = scorer->at;
    EvidenceProblem *nudged;
    ALLOCATE(context, arena, nudged, at->count);
    for (int64_t k = 0; k < at->count; k++) {
        nudged[k] = scorer->merged;
        if (k < at->parameters->count)
            nudged[k].program = &at->nudged[k];
        else
            TRY(merge_noise(context, arena, scorer, at->noise * exp(at->nudges[k]),
                            &nudged[k].noise));
    }
    scorer->merged.nudged = nudged;
    scorer->merged.nudge_count = at->count;
    return MERCER_OK;
}

/* Sums over rows and targets. */
typedef struct Tally {
    double noise_slope, noise_curvature; /* the latter from within the sets */
    double held_out, squares, covered;
} Tally;

static void tally_row(const Scorer *scorer, int64_t k, int64_t row, Tally *tally) {
    const Pool *pool = scorer->pool;
    double own = row_variance(pool, scorer->at->noise, row);
    double merged = scorer->merged.noise[k], precision = scorer->evidence.precisions[k];
    bool alone = set_rows(scorer, k).count == 1;
    double part = alone ? 1 : merged / own;
    double own_precision = alone ? precision : (1 - part) / own + part * part * precision;
    double fitted = scorer->at->noise / weight_of(pool, row);
    for (int64_t j = 0; j < pool->y.columns; j++) {
        double gap = matrix_get(pool->y, row, j) - matrix_get(scorer->merged.y, k, j);
        double alpha = matrix_get(scorer->evidence.likelihood.alpha, k, j);
        double pull = alone ? 0 : gap / own;
        tally->noise_slope += fitted * (pow(pull + part * alpha, 2) - own_precision) / 2;
        tally->noise_curvature += alone ? 0 : pow(fitted * pull, 2) / own / 2;
        /* The others say nothing about a row that the trend alone has to fit. */
        if (precision * merged < 64 * DBL_EPSILON && merged > 0)
            continue;
        double error = gap + alpha / precision;
        tally->held_out++;
        tally->squares += error * error;
        tally->covered += fabs(error) <= NORMAL_975 * sqrt(1 / precision - merged + own);
    }
}

static mercer_status add_derivatives(mercer_context *context, Arena *arena, const Scorer *scorer,
                                     BlockScore *score, double *gradient, double *curvature) {
    const Hyperparameters *at = scorer->at;
    int64_t p = at->count;
    Tally tally = {0};
    for (int64_t k = 0; k < scorer->block->sets.count; k++)
        for (int64_t r = 0; r < set_rows(scorer, k).count; r++)
            tally_row(scorer, k, selected(set_rows(scorer, k), r), &tally);
    score->rounding = scorer->evidence.rounding;
    score->loo_rmse = sqrt(tally.squares / tally.held_out);
    score->loo_coverage95 = tally.covered / tally.held_out;

    double *slopes;
    ALLOCATE(context, arena, slopes, at->parameters->count + 1);
    free_parameters_slopes(at->parameters, at->program, &scorer->evidence.gradient, slopes);
    slopes[at->parameters->count] = tally.noise_slope;
    for (int64_t k = 0; k < p; k++) {
        gradient[k] += slopes[k];
        for (int64_t l = 0; at->nudges && l < p; l++)
            curvature[k * p + l] +=
                matrix_get(scorer->evidence.information, k, l) / at->nudges[k] / at->nudges[l];
        if (!isfinite(slopes[k]))
            score->log_evidence = -INFINITY;
    }
    if (at->nudges && p > at->parameters->count)
        curvature[p * p - 1] += tally.noise_curvature;
    return MERCER_OK;
}

static mercer_status run(mercer_context *context, Arena *arena, Scorer *scorer, BlockScore *score,
                         double *gradient, double *curvature) {
    const Block *block = scorer->block;
    EvidenceProblem *merged = &scorer->merged;
    *merged =
        (EvidenceProblem){.program = scorer->at->program, .x = block->x, .trend = block->trend};
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, block->sets.count, scorer->pool->y.columns,
                        &merged->y));
    TRY(merge_noise(context, arena, scorer, scorer->at->noise, &merged->noise));
    double within = 0;
    for (int64_t k = 0; k < block->sets.count; k++) {
        within += merge_targets(scorer, k);
        score->rows += set_rows(scorer, k).count;
    }
    if (scorer->at->nudges)
        TRY(add_nudges(context, arena, scorer));
    TRY(evidence_evaluate(context, arena, merged, gradient != NULL, &scorer->evidence));
    if (!scorer->evidence.definite || !isfinite(within))
        return MERCER_OK;
    score->log_evidence = within + scorer->evidence.likelihood.log_evidence;
    return gradient ? add_derivatives(context, arena, scorer, score, gradient, curvature)
                    : MERCER_OK;
}

mercer_status block_score(mercer_context *context, const Pool *pool, const Block *block,
                          const Hyperparameters *at, BlockScore *score, double *gradient,
                          double *curvature) {
    *score = (BlockScore){-INFINITY, 0, NAN, NAN, 0};
    Arena arena = {0};
    Scorer scorer = {.pool = pool, .block = block, .at = at};
    return arena_finish(&arena, run(context, &arena, &scorer, score, gradient, curvature));
}
