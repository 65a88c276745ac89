/* Decomposition. Each round computes one small square block of K, optimises its variables by pair
 * steps, and updates the others' gradients by one fused product over the coefficients that changed.
 *
 * Rounds run in float32 on a shrinking set of active points. A checkpoint then brings every
 * gradient up to date in float64, for the changes since the last one. float32's errors are in
 * proportion to those changes, so this works like iterative refinement. */
#include "solve/columns.h"
#include "solve/qp/state.h"

#include <math.h>
#include <string.h>

enum {
    STEPS_PER_VARIABLE = 8, /* in one round */
    ROUNDS_PER_SHRINK = 2,
    FRUITLESS_CHECKPOINTS = 8,
    MAX_ROUNDS = 50000 /* and one for each point; the hardest fits seen take a tenth of that */
};

static const double MOST_SHARE = 32;

typedef struct Solver {
    QpState state;
    QpReport *report;
    const Points *points; /* in the precision of the rounds */
    Matrix block;         /* on the device, with room for any working set */

    Arena active_arena;
    const Points *active_points; /* NULL when the active set has changed */

    /* At the last checkpoint. */
    double *exact_beta, *exact_sums;
    double squared_moves; /* since then */
    double largest_entry; /* of K, so far */
    double resolution;    /* of a gradient in float64, from the size of the targets */

    double newton_share; /* of a round, relative to pair steps */

    /* Scratch: a value for each point, and the points that it is not 0 for. */
    double *changes, *moves, *product;
    int64_t *rows, *moved;
} Solver;

/* The working set's own copy of its variables. */
typedef struct Subproblem {
    double beta[MAX_WORKING_SET], lower[MAX_WORKING_SET], upper[MAX_WORKING_SET];
    double gradient[MAX_WORKING_SET];
    uint8_t groups[MAX_WORKING_SET];
    WorkingSet set;
} Subproblem;

static mercer_status select_points(mercer_context *context, Arena *arena, Solver *s,
                                   const Points *from, const int64_t *indices, int64_t count,
                                   const Points **points) {
    const QuadraticProgram *qp = s->state.qp;
    for (int64_t k = 0; k < count; k++)
        s->rows[k] = qp->rows[point_of(qp, indices[k])];
    return qp->backend->select(context, arena, from, s->rows, count, points);
}

/* Adds to the active sums the effect of `changes` at the `count` points in `moved`, and clears
 * them. */
static mercer_status apply_changes(mercer_context *context, Arena *arena, Solver *s,
                                   const Points *from, int64_t count) {
    QpState *state = &s->state;
    int64_t kept = 0;
    for (int64_t k = 0; k < count; k++) {
        int64_t p = s->moved[k];
        s->moved[kept] = p;
        s->moves[kept] = s->changes[p];
        kept += s->changes[p] != 0;
        s->changes[p] = 0;
    }
    if (kept == 0)
        return MERCER_OK;
    const Points *sources;
    TRY(select_points(context, arena, s, from, s->moved, kept, &sources));
    if (!s->active_points) {
        arena_release(&s->active_arena);
        TRY(select_points(context, &s->active_arena, s, from, state->active, state->active_count,
                          &s->active_points));
    }
    TRY(state->qp->backend->multiply(context, s->active_points, sources,
                                     mercer_matrix_float64(s->moves, kept, 1),
                                     mercer_matrix_float64(s->product, state->active_count, 1)));
    for (int64_t k = 0; k < state->active_count; k++)
        state->sums[state->active[k]] += s->product[k];
    return MERCER_OK;
}

/* Makes every point active, with float64 sums. */
static mercer_status checkpoint(mercer_context *context, Solver *s) {
    QpState *state = &s->state;
    const QuadraticProgram *qp = state->qp;
    for (int64_t p = 0; p < qp->count; p++) {
        state->active[p] = s->moved[p] = p;
        state->sums[p] = s->exact_sums[p];
        s->changes[p] = 0;
    }
    state->active_count = qp->count;
    FOR_ACTIVE (state, v, p) {
        s->changes[p] += state->beta[v] - s->exact_beta[v];
        s->exact_beta[v] = state->beta[v];
    }
    s->active_points = NULL;
    Arena arena = {0};
    TRY(arena_finish(&arena, apply_changes(context, &arena, s, qp->float64, qp->count)));
    s->active_points = NULL;
    s->squared_moves = 0;
    memcpy(s->exact_sums, state->sums, (size_t)qp->count * sizeof(double));
    s->report->objective = 0;
    FOR_ACTIVE (state, v, p) {
        s->report->objective += state->beta[v] * (state->sums[p] / 2 - qp->targets[v]);
    }
    return MERCER_OK;
}

static void pose(const Solver *s, Subproblem *sub) {
    const QpState *state = &s->state;
    const QuadraticProgram *qp = state->qp;
    for (int64_t i = 0; i < state->working_count; i++) {
        int64_t v = state->working[i];
        sub->beta[i] = state->beta[v];
        sub->lower[i] = qp->lower[v];
        sub->upper[i] = qp->upper[v];
        sub->gradient[i] = gradient_of(state, v);
        sub->groups[i] = (uint8_t)group_of(qp, v);
    }
    sub->set = (WorkingSet){
        .beta = sub->beta,
        .lower = sub->lower,
        .upper = sub->upper,
        .gradient = sub->gradient,
        .groups = qp->groups ? sub->groups : NULL,
        .gap = state->gap,
        .tolerance = fmax(state->gap * 0.1, qp->tolerance / 4),
        .max_steps = (int64_t)(STEPS_PER_VARIABLE * (double)max_int64(state->working_count, 32) /
                               fmax(1, s->newton_share))};
    if (qp->max_steps)
        sub->set.max_steps = min_int64(sub->set.max_steps, qp->max_steps - s->report->steps);
    for (int group = 0; group < (qp->groups ? 2 : 1); group++) {
        double middle = (state->highest[group] + state->lowest[group]) / 2;
        sub->set.middles[group] = isfinite(middle) ? middle : 0;
    }
}

/* How far the objective falls on the way from one beta and gradient to another. */
static double gain(const double *beta, const double *gradient, const Subproblem *to,
                   int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (to->beta[i] - beta[i]) * (to->gradient[i] + gradient[i]) / 2;
    return sum;
}

/* Goes on where pair steps ran out, and gives more of later rounds to whichever gained faster. */
static mercer_status try_newton(mercer_context *context, Arena *arena, Solver *s, Matrix block,
                                const Subproblem *start, Subproblem *sub) {
    int64_t size = block.rows;
    Matrix k, scratch;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, size, size, &k));
    TRY(s->state.qp->backend->copy(context, block, k));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, size, size, &scratch));
    for (int64_t i = 0; i < size; i++)
        if (sub->beta[i] != start->beta[i])
            array_add(start->beta[i] - sub->beta[i], matrix_address(k, i, 0), sub->gradient, size);
    double pair_gain = gain(start->beta, start->gradient, sub, size);
    double pair_work = (double)((sub->set.steps + 1) * size);
    double work = qp_newton_steps(k, scratch, &sub->set, sub->gradient,
                                  s->newton_share * STEPS_PER_VARIABLE *
                                      (double)max_int64(size * size, 10000));
    double newton_gain = gain(start->beta, start->gradient, sub, size) - pair_gain;
    s->newton_share = newton_gain * pair_work > pair_gain * work
                          ? fmin(2 * s->newton_share, MOST_SHARE)
                          : fmax(s->newton_share / 2, 1 / MOST_SHARE);
    return MERCER_OK;
}

/* Sets *moved if any variable did. */
static mercer_status run_round(mercer_context *context, Arena *arena, Solver *s, bool *moved) {
    QpState *state = &s->state;
    const Backend *backend = state->qp->backend;
    int64_t size = state->working_count;
    const Points *points;
    Matrix block = matrix_block(s->block, 0, 0, size, size);
    TRY(select_points(context, arena, s, s->points, state->working, size, &points));
    TRY(backend->store(context, points, points, 0, 0, block));
    TRY(backend->copy(context, matrix_diagonal(block), mercer_matrix_float64(s->product, size, 1)));
    for (int64_t i = 0; i < size; i++)
        s->largest_entry =
            fabs(s->product[i]) > s->largest_entry ? fabs(s->product[i]) : s->largest_entry;

    Subproblem sub;
    pose(s, &sub);
    Subproblem start = sub;
    TRY(backend->descend(context, block, &sub.set));
    s->report->steps += sub.set.steps;
    s->report->rounds++;
    if (!sub.set.solved && s->report->steps != state->qp->max_steps)
        TRY(try_newton(context, arena, s, block, &start, &sub));

    for (int64_t i = 0; i < size; i++) {
        int64_t v = state->working[i];
        double move = sub.beta[i] - state->beta[v];
        s->moved[i] = point_of(state->qp, v);
        s->changes[s->moved[i]] += move;
        s->squared_moves += move * move;
        state->beta[v] = sub.beta[i];
        *moved |= move != 0;
    }
    return apply_changes(context, arena, s, s->points, size);
}

static bool out_of_steps(const Solver *s) {
    const QuadraticProgram *qp = s->state.qp;
    return (qp->max_steps && s->report->steps >= qp->max_steps) ||
           s->report->rounds >= (qp->max_rounds ? qp->max_rounds : MAX_ROUNDS + qp->count);
}

/* Whether rounding since the checkpoint may amount to the gap, or lead float32 far astray. */
static bool gap_is_noise(const Solver *s) {
    double noise =
        precision_epsilon(s->block.precision) * s->largest_entry * sqrt(s->squared_moves);
    bool narrow = s->block.precision == MERCER_FLOAT32;
    return fmax(noise, s->resolution) > s->state.gap ||
           (narrow && noise > 100 * s->state.qp->tolerance);
}

/* Until the active points are optimal, with room to spare for the checkpoint, or no more can be
 * learned without a checkpoint. */
static mercer_status run_rounds(mercer_context *context, Solver *s, Span whole, double first_gap) {
    QpState *state = &s->state;
    const QuadraticProgram *qp = state->qp;
    bool moved = true;
    for (int64_t round = 0;
         moved && state->gap > qp->tolerance / 2 && !gap_is_noise(s) && !out_of_steps(s); round++) {
        double done = log(first_gap / state->gap) / log(first_gap / qp->tolerance);
        TRY(progress_within(context, whole, 0.9 * done, 0.9 * done));
        if (qp->shrinking && round % ROUNDS_PER_SHRINK == 0 &&
            qp_shrink(state, state->active_count / 8 + 1))
            s->active_points = NULL;
        Arena arena = {0};
        moved = false;
        TRY(arena_finish(&arena, run_round(context, &arena, s, &moved)));
        qp_choose_working_set(state);
    }
    return MERCER_OK;
}

static mercer_status set_precision(mercer_context *context, Arena *arena, Solver *s,
                                   Precision precision) {
    const QuadraticProgram *qp = s->state.qp;
    s->points = precision == MERCER_FLOAT32 ? qp->float32 : qp->float64;
    int64_t size = min_int64(s->state.working_limit, qp->copies * qp->count);
    TRY(qp->backend->allocate(context, arena, precision, size, round_up(size, BLOCK_ALIGNMENT) + 16,
                              &s->block));
    return qp->backend->copy(
        context, (Matrix){&(double){0}, size, s->block.columns, 0, 0, MERCER_FLOAT64}, s->block);
}

static mercer_status allocate(mercer_context *context, Arena *arena, Solver *s) {
    QpState *state = &s->state;
    int64_t points = state->qp->count;
    int64_t variables = state->qp->copies * points;
    state->working_limit = min_int64(max_int64(round_up(variables / 8, 64), 128), MAX_WORKING_SET);
    ALLOCATE(context, arena, state->sums, points);
    ALLOCATE(context, arena, state->active, points);
    ALLOCATE(context, arena, state->working, state->working_limit);
    ALLOCATE(context, arena, state->is_working, variables);
    ALLOCATE(context, arena, s->exact_beta, variables);
    ALLOCATE(context, arena, s->exact_sums, points);
    ALLOCATE(context, arena, s->changes, points);
    ALLOCATE(context, arena, s->moves, variables);
    ALLOCATE(context, arena, s->product, variables);
    ALLOCATE(context, arena, s->rows, variables);
    ALLOCATE(context, arena, s->moved, variables);
    /* float32 saves nothing on a problem that is one small working set. */
    bool narrow = state->qp->float32 && variables > state->working_limit;
    return set_precision(context, arena, s, narrow ? MERCER_FLOAT32 : MERCER_FLOAT64);
}

/* The mean g of the free variables; without any, the middle of the range that the others allow. */
static void find_offsets(const QpState *state, double offsets[2]) {
    double sums[2] = {0};
    double counts[2] = {0};
    FOR_ACTIVE (state, v, p) {
        bool free = can_rise(state, v) && can_fall(state, v);
        sums[group_of(state->qp, v)] += free ? state->qp->targets[v] - state->sums[p] : 0;
        counts[group_of(state->qp, v)] += free;
    }
    for (int group = 0; group < (state->qp->groups ? 2 : 1); group++) {
        double high = state->highest[group];
        double low = state->lowest[group];
        if (counts[group] > 0)
            offsets[group] = sums[group] / counts[group];
        else if (isfinite(high) || isfinite(low))
            offsets[group] = !isfinite(low) ? high : !isfinite(high) ? low : (high + low) / 2;
    }
}

static mercer_status solve(mercer_context *context, Arena *arena, Solver *s, double *sums) {
    QpState *state = &s->state;
    const QuadraticProgram *qp = state->qp;
    Span whole = progress_current_span(context);
    TRY(progress_within(context, whole, 0, 0));
    TRY(allocate(context, arena, s));
    for (int64_t v = 0; v < qp->copies * qp->count; v++)
        s->resolution = fmax(s->resolution, 32 * DBL_EPSILON * fabs(qp->targets[v]));
    TRY(checkpoint(context, s));
    qp_choose_working_set(state);
    double first_gap = state->gap;
    double best = s->report->objective;
    for (int fruitless = 0;
         state->gap > qp->tolerance && fruitless < FRUITLESS_CHECKPOINTS && !out_of_steps(s);) {
        bool narrow = s->block.precision == MERCER_FLOAT32;
        mercer_status status = run_rounds(context, s, whole, first_gap);
        if (!narrow || status != MERCER_NUMERICAL_ERROR)
            TRY(status);
        double believed = state->gap;
        bool noisy = gap_is_noise(s);
        TRY(checkpoint(context, s));
        qp_choose_working_set(state);
        bool better = s->report->objective < best;
        best = fmin(best, s->report->objective);
        if (narrow && (status != MERCER_OK || !better || (noisy && believed > 10 * qp->tolerance)))
            TRY(set_precision(context, arena, s, MERCER_FLOAT64));
        fruitless += !better;
    }
    s->report->gap = state->gap;
    for (int64_t v = 0; v < qp->copies * qp->count; v++)
        s->report->rounding =
            hypot(s->report->rounding, DBL_EPSILON * s->largest_entry * state->beta[v]);
    find_offsets(state, s->report->offsets);
    if (sums)
        memcpy(sums, state->sums, (size_t)qp->count * sizeof(double));
    return progress_span(context, whole.start, whole.end);
}

mercer_status qp_solve(mercer_context *context, const QuadraticProgram *qp, double *beta,
                       double *sums, QpReport *report) {
    *report = (QpReport){0};
    Solver solver = {.state = {.qp = qp, .beta = beta}, .report = report, .newton_share = 1};
    Arena arena = {0};
    mercer_status status = solve(context, &arena, &solver, sums);
    arena_release(&solver.active_arena);
    return arena_finish(&arena, status);
}
