/* Held-out errors without refitting. With P as in likelihood.h, leaving out the rows g misses them
 * by inverse(P_gg) alpha_g, with the covariance inverse(P_gg). P_gg = Z' Z - U_g U_g', where Z is
 * the columns g of inverse(L). */
#include "base/groups.h"
#include "base/random.h"
#include "base/student.h"
#include "gram/operator.h"
#include "model/auto/auto.h"

enum {
    VALIDATED_ROWS = 2000,
    LEAST_VALIDATED_GROUPS = 10,
    BATCH_ROWS = 256,
    TRUSTED_ROWS = 40 /* with so many held out, calibration goes half of the way */
};

static const double LEVEL = 0.95;

typedef struct Validator {
    mercer_context *context;
    const Gp *gp;
    const Posterior *posterior;
    Groups groups;     /* of the distinct rows */
    Matrix errors;     /* of the distinct rows, in the merged targets' units */
    double *variances; /* of those errors; 0 for a row that was not held out */
} Validator;

static mercer_status solve_group(const Validator *v, Arena *arena, Selection rows, Matrix z) {
    mercer_context *context = v->context;
    const Likelihood *likelihood = &v->posterior->likelihood;
    Matrix p, u, inverse, alpha, errors;
    TRY(matrix_gather(context, arena, likelihood->u, rows, select_all(likelihood->u.columns), &u));
    TRY(matrix_gather(context, arena, likelihood->alpha, rows, select_all(v->errors.columns),
                      &alpha));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows.count, rows.count, &p));
    TRY(host_multiply(context, 1, z, matrix_transposed(z), 0, p));
    TRY(host_multiply(context, -1, u, matrix_transposed(u), 1, p));

    Operator stored;
    Cholesky factor;
    bool definite;
    TRY(matrix_operator(context, arena, p, &stored));
    TRY(cholesky_factor(context, arena, &stored, MERCER_FLOAT64, &factor, &definite));
    if (!definite)
        return MERCER_OK;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows.count, rows.count, &inverse));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows.count, alpha.columns, &errors));
    matrix_fill(inverse, 0);
    matrix_fill(matrix_diagonal(inverse), 1);
    TRY(cholesky_solve(context, &factor, inverse, inverse));
    TRY(host_multiply(context, 1, inverse, alpha, 0, errors));
    matrix_scatter(errors, rows, select_all(errors.columns), v->errors);
    for (int64_t k = 0; k < rows.count; k++)
        v->variances[selected(rows, k)] = matrix_get(inverse, k, k);
    return MERCER_OK;
}

/* The groups rise, so no entry of Z lies above the panel of the batch's first row. */
static mercer_status hold_out_batch(const Validator *v, Arena *arena, Selection batch,
                                    int64_t size) {
    mercer_context *context = v->context;
    const Cholesky *factor = &v->posterior->factor;
    int64_t top = selected(group_rows(&v->groups, selected(batch, 0)), 0);
    top -= top % factor->width;
    Matrix z, staged;
    TRY(mercer_context_check_memory(context, 4.0 * sizeof(double) * (double)(size * factor->size),
                                    "holding out a group"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, size, factor->size - top, &z));
    matrix_fill(z, 0);
    for (int64_t g = 0, next = 0; g < batch.count; g++) {
        Selection rows = group_rows(&v->groups, selected(batch, g));
        for (int64_t k = 0; k < rows.count; k++)
            matrix_set(z, next++, selected(rows, k) - top, 1);
    }
    TRY(backend_import(context, arena, factor->backend, z, MERCER_FLOAT64, &staged));
    TRY(cholesky_substitute(context, factor, false, matrix_transposed(staged)));
    TRY(factor->backend->copy(context, staged, z));
    for (int64_t g = 0, next = 0; g < batch.count; g++) {
        Selection rows = group_rows(&v->groups, selected(batch, g));
        Arena scratch = {0};
        TRY(arena_finish(&scratch,
                         solve_group(v, &scratch, rows, matrix_rows(z, next, rows.count))));
        next += rows.count;
    }
    return MERCER_OK;
}

/* All groups, or enough random ones, in rising order. */
static mercer_status choose_groups(const Validator *v, Arena *arena, Selection *chosen) {
    int64_t count = v->groups.count, *order, rows = 0, kept = 0;
    bool *taken;
    Random random = random_stream(v->context, RANDOM_FOLDS, 0);
    TRY(random_subset(v->context, arena, &random, count, count, &order));
    ALLOCATE(v->context, arena, taken, count);
    for (int64_t k = 0; k < count && (rows < VALIDATED_ROWS || k < LEAST_VALIDATED_GROUPS); k++) {
        taken[order[k]] = true;
        rows += group_rows(&v->groups, order[k]).count;
    }
    for (int64_t group = 0; group < count; group++)
        if (taken[group])
            order[kept++] = group;
    *chosen = (Selection){order, count > 1 ? kept : 0};
    return MERCER_OK;
}

static mercer_status hold_out(Validator *v, Arena *arena, const mercer_dataset *data) {
    mercer_context *context = v->context;
    int64_t n = v->gp->merged.y.rows, *labels;
    ALLOCATE(context, arena, labels, n);
    for (int64_t i = 0; i < data->y.rows; i++)
        labels[gp_group(v->gp, i)] = data->groups ? data->groups[i] : gp_group(v->gp, i);
    TRY(groups_find(context, arena, mercer_matrix_float64(NULL, n, 0), labels, &v->groups));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, data->y.columns, &v->errors));
    ALLOCATE(context, arena, v->variances, n);
    Selection chosen;
    TRY(choose_groups(v, arena, &chosen));
    TRY(progress_begin(context, "validating"));
    for (int64_t first = 0, end = 0; first < chosen.count; first = end) {
        int64_t size = 0;
        while (end < chosen.count && size < BATCH_ROWS)
            size += group_rows(&v->groups, selected(chosen, end++)).count;
        double done = (double)first / (double)chosen.count;
        TRY(progress_span(context, done, done));
        Arena scratch = {0};
        TRY(arena_finish(
            &scratch,
            hold_out_batch(v, &scratch, (Selection){chosen.indices + first, end - first}, size)));
    }
    return progress_end(context);
}

/* One target's held-out rows. */
typedef struct Verdict {
    double rmse;
    double *misses; /* sorted: each error over the half-width of its interval */
    int64_t count;
} Verdict;

static void judge(const Validator *v, const mercer_dataset *data, int64_t target,
                  Verdict *verdict) {
    const Gp *gp = v->gp;
    double reach = student_half_width(LEVEL, INFINITY), squares = 0, total = 0;
    verdict->count = 0;
    for (int64_t i = 0; i < data->y.rows; i++) {
        int64_t set = gp_group(gp, i);
        if (!(v->variances[set] > 0))
            continue;
        double error = gp_target(gp, i, target) - matrix_get(gp->merged.y, set, target) +
                       matrix_get(v->errors, set, target);
        double variance = v->variances[set] - gp->merged.noise[set] + matrix_get(gp->noises, i, 0);
        verdict->misses[verdict->count++] = fabs(error) / (reach * sqrt(fmax(variance, DBL_MIN)));
        squares += data->weights[i] * error * error;
        total += data->weights[i];
    }
    verdict->rmse = gp_scale(gp, target) * sqrt(squares / total);
    sort_numbers(verdict->misses, verdict->count);
}

static double coverage(const Verdict *verdict, double factor) {
    int64_t inside = 0;
    while (inside < verdict->count && verdict->misses[inside] <= factor)
        inside++;
    return (double)inside / (double)verdict->count;
}

/* The factor by which the intervals would just hold their share, trusted as far as there are rows
 * to tell. Tuning on the same rows has shrunk their errors, by Akaike's final prediction error,
 * and few rows leave the scale as uncertain as Student's t says. */
static double calibration(const Verdict *verdict, double freedom) {
    double count = (double)verdict->count;
    double needed = verdict->misses[(int64_t)fmin(ceil(LEVEL * (count + 1)), count) - 1];
    double trust = count / (count + TRUSTED_ROWS);
    double optimism = (count + freedom) / fmax(count - freedom, count / 2);
    double doubt = student_half_width(LEVEL, fmax(count - freedom - 1, 3)) /
                   student_half_width(LEVEL, INFINITY);
    return needed > 0 ? pow(needed, trust) * sqrt(optimism) * doubt : 1;
}

static void release_posterior(void *posterior) {
    arena_release(&((Posterior *)posterior)->arena);
}

/* A model in weight space has no factor of its own. */
static mercer_status factor_afresh(Validator *v, Arena *arena) {
    const OpenExpansion *expansion = &v->gp->expansion;
    Posterior *posterior;
    Operator k;
    ALLOCATE(v->context, arena, posterior, 1);
    TRY(arena_adopt(v->context, arena, posterior, release_posterior));
    TRY(gram_operator(v->context, arena, &expansion->program, expansion->points, &k));
    TRY(gp_factor(v->context, &k, v->gp->merged.noise, posterior));
    v->posterior = posterior;
    return gp_condition(v->context, v->gp, posterior);
}

static mercer_status validate(mercer_context *context, Arena *arena, mercer_model *model,
                              const mercer_dataset *data, bool calibrate, double freedom) {
    Gp *gp = (Gp *)model->predictor;
    State *state = &model->state;
    Validator v = {.context = context, .gp = gp, .posterior = gp->posterior};
    Verdict verdict = {0};
    if (gp_has_weights(gp)) {
        TRY(factor_afresh(&v, arena));
        calibrate = false;
    }
    TRY(hold_out(&v, arena, data));
    ALLOCATE(context, arena, verdict.misses, data->y.rows);
    double rmse = 0, before = 0, after = 0, factors = 0, targets = (double)data->y.columns;
    for (int64_t j = 0; j < data->y.columns; j++) {
        judge(&v, data, j, &verdict);
        if (verdict.count == 0)
            return state_set(context, state, "validation",
                             json_string("none: there is only one distinct row, or one group"));
        double factor = calibrate ? calibration(&verdict, freedom) : 1;
        matrix_set(gp->target_scales, 0, j, factor * gp_scale(gp, j));
        rmse += verdict.rmse / targets;
        before += coverage(&verdict, 1) / targets;
        after += coverage(&verdict, factor) / targets;
        factors += factor / targets;
    }
    TRY(state_set(context, state, "validation",
                  json_sprintf("%" PRId64 " rows, each held out with its %s%s", verdict.count,
                               data->groups ? "group" : "repeats",
                               freedom > 0 ? "; optimistic, as tuning came first" : "")));
    TRY(state_set(context, state, "validation_rmse", number_or_null(rmse)));
    TRY(state_set(context, state, "validation_coverage95", json_real(after)));
    TRY(state_set(context, state, "uncalibrated_coverage95", json_real(before)));
    TRY(state_set(context, state, "calibration", number_or_null(factors)));
    if (!calibrate)
        return MERCER_OK;
    TRY(gp_merge(context, &state->arena, gp));
    TRY(gp_condition(context, gp, gp->posterior));
    return state_set(context, state, "log_evidence",
                     number_or_null(gp_log_evidence(gp, gp->posterior)));
}

mercer_status auto_validate(mercer_context *context, mercer_model *model,
                            const mercer_dataset *data, bool calibrate, double freedom) {
    Arena arena = {0};
    return arena_finish(&arena, validate(context, &arena, model, data, calibrate, freedom));
}
