/* The factor that error bars need, made once however many threads ask for it. */
#include "gram/operator.h"
#include "model/gp/gp.h"
#include "solve/cholesky_update.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

/* Relative to the largest variance. No rounding error explains a need for more. */
static const double MOST_JITTER = 1e-3;

static mercer_status try_factor(mercer_context *context, const Operator *k, const double *noise,
                                Posterior *posterior, bool *definite) {
    Arena *arena = &posterior->arena;
    arena_release(arena);
    double *variances;
    ALLOCATE(context, arena, variances, k->size);
    for (int64_t i = 0; i < k->size; i++)
        variances[i] = noise[i] + posterior->jitter;
    Operator a;
    TRY(operator_with_noise(context, arena, k, variances, &a));
    TRY(progress_begin(context, posterior->jitter > 0 ? "factorising with jitter" : "factorising"));
    TRY(cholesky_factor(context, arena, &a, MERCER_FLOAT64, &posterior->factor, definite));
    return progress_end(context);
}

mercer_status gp_check_factor_memory(mercer_context *context, int64_t size) {
    char purpose[96];
    (void)snprintf(purpose, sizeof purpose, "the float64 factor of %" PRId64 " rows", size);
    return mercer_context_check_memory(context, cholesky_bytes(size, MERCER_FLOAT64), purpose);
}

mercer_status gp_factor(mercer_context *context, const Operator *k, const double *noise,
                        Posterior *posterior) {
    TRY(gp_check_factor_memory(context, k->size));
    double largest = 0;
    for (int64_t i = 0; i < k->size; i++)
        largest = fmax(largest, k->diagonal[i]);
    /* The least that can lift a pivot clear of its rounding errors. */
    double least = DBL_EPSILON * (8 + 2 * sqrt((double)k->size)) * largest;
    for (;;) {
        bool definite;
        TRY(try_factor(context, k, noise, posterior, &definite));
        if (definite)
            return MERCER_OK;
        if (least == 0)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the kernel and the noise are both 0, so nothing can explain the targets");
        posterior->jitter = fmax(4 * posterior->jitter, least);
        if (posterior->jitter > MOST_JITTER * largest)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the kernel is not positive definite on this data, so it cannot be a "
                        "Gaussian process's covariance");
    }
}

mercer_status gp_condition(mercer_context *context, const Gp *gp, Posterior *posterior) {
    return likelihood_evaluate(context, &posterior->arena, &posterior->factor, gp->merged.y,
                               gp->merged.trend, &posterior->likelihood);
}

static mercer_status make_posterior(mercer_context *context, Arena *scratch, const Gp *gp) {
    const OpenExpansion *expansion = &gp->expansion;
    Posterior *posterior = gp->posterior;
    TRY(gp_check_factor_memory(context, expansion->rows.count));
    if (gp->packed_factor) {
        TRY(cholesky_unpack(context, &posterior->arena, gp->packed_factor, expansion->rows.count,
                            &posterior->factor));
    } else {
        Operator k;
        TRY(gram_operator(context, scratch, &expansion->program, expansion->points, &k));
        TRY(gp_factor(context, &k, gp->merged.noise, posterior));
    }
    return gp_condition(context, gp, posterior);
}

/* Sleeping between looks, unlike a lock, lets a waiting thread be cancelled. */
static mercer_status wait_while_made(mercer_context *context, const Posterior *posterior) {
    TRY(progress_begin(context, "waiting for the factor"));
    while (posterior->state == POSTERIOR_BEING_MADE) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        TRY(progress_report(context, 0));
    }
    return progress_end(context);
}

mercer_status gp_posterior(mercer_context *context, const Gp *gp, const Posterior **result) {
    Posterior *posterior = gp->posterior;
    *result = posterior;
    while (posterior->state != POSTERIOR_READY) {
        int missing = POSTERIOR_MISSING;
        if (!atomic_compare_exchange_strong(&posterior->state, &missing, POSTERIOR_BEING_MADE)) {
            TRY(wait_while_made(context, posterior));
            continue;
        }
        Arena scratch = {0};
        mercer_status status = arena_finish(&scratch, make_posterior(context, &scratch, gp));
        if (status != MERCER_OK)
            arena_release(&posterior->arena);
        posterior->state = status == MERCER_OK ? POSTERIOR_READY : POSTERIOR_MISSING;
        return status;
    }
    return MERCER_OK;
}

int64_t gp_trend_rank(const Gp *gp, const Posterior *posterior) {
    if (gp_has_weights(gp))
        return gp->merged.trend.columns;
    int64_t rank = 0;
    for (int64_t k = 0; k < gp->merged.trend.columns; k++)
        rank += matrix_get(posterior->likelihood.t, k, k) != 0;
    return rank;
}

double gp_whole_evidence(const Gp *gp, double merged_evidence, int64_t trend_rank) {
    const Merged *merged = &gp->merged;
    if (merged->contradictory)
        return -INFINITY;
    double freedom = (double)(merged->measurements - trend_rank);
    double sum = merged_evidence;
    for (int64_t j = 0; j < merged->y.columns; j++)
        sum += merged->log_normaliser - merged->scatter[j] / 2 - freedom * log(gp_scale(gp, j));
    return sum;
}

double gp_log_evidence(const Gp *gp, const Posterior *posterior) {
    if (gp_has_weights(gp))
        return gp->space.log_evidence;
    return gp_whole_evidence(gp, posterior->likelihood.log_evidence, gp_trend_rank(gp, posterior));
}

mercer_status mercer_gp_log_evidence(mercer_context *context, const mercer_model *model,
                                     double *log_evidence) {
    const Gp *gp;
    const Posterior *posterior;
    TRY(gp_of(context, model, &gp));
    REQUIRE(context, log_evidence);
    TRY(gp_posterior(context, gp, &posterior));
    *log_evidence = gp_log_evidence(gp, posterior);
    return MERCER_OK;
}
