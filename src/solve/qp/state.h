/* What the parts of the QP solver share. */
#ifndef MERCER_SOLVE_QP_STATE_H
#define MERCER_SOLVE_QP_STATE_H

#include "solve/qp/qp.h"

/* "Point" here counts from 0 to qp->count. */
typedef struct QpState {
    const QuadraticProgram *qp;
    double *beta;
    double *sums; /* K beta at each point; up to date only at the active ones */

    int64_t *active; /* the points that have not been shrunk away */
    int64_t active_count;

    /* Of each group's active variables: the highest g that can rise, and the lowest that can fall.
     */
    double highest[2], lowest[2];
    double gap;

    int64_t *working; /* variables, newest first */
    int64_t working_count, working_limit;
    bool *is_working;
} QpState;

/* Runs over the variables v of the active points p. */
#define FOR_ACTIVE(state, v, p)                                                                    \
    for (int64_t base_ = 0; base_ < (state)->qp->copies * (state)->qp->count;                      \
         base_ += (state)->qp->count)                                                              \
        for (int64_t k_ = 0, p, v;                                                                 \
             k_ < (state)->active_count && ((p) = (state)->active[k_], (v) = base_ + (p), true);   \
             k_++)

static inline int64_t point_of(const QuadraticProgram *qp, int64_t variable) {
    return variable < qp->count ? variable : variable - qp->count;
}

static inline int group_of(const QuadraticProgram *qp, int64_t variable) {
    return qp->groups ? qp->groups[variable] : 0;
}

static inline bool can_rise(const QpState *state, int64_t v) {
    return state->beta[v] < state->qp->upper[v];
}

static inline bool can_fall(const QpState *state, int64_t v) {
    return state->beta[v] > state->qp->lower[v];
}

static inline double gradient_of(const QpState *state, int64_t v) {
    return state->qp->targets[v] - state->sums[point_of(state->qp, v)];
}

/* Measures the gap, and chooses the next working set: the newest free members of the last, up to
 * half, and then the variables that violate optimality most. */
void qp_choose_working_set(QpState *state);

/* Drops the active points that are held firmly at a bound, if that is at least `least` of them. */
bool qp_shrink(QpState *state, int64_t least);

/* Improves a working set by Newton steps, on the host's float64 block k. `gradient` is for
 * set->beta, and is kept so. The scratch is as large as k. Returns the work done, in entries of k
 * read, which stops soon after `budget`. */
double qp_newton_steps(Matrix k, Matrix scratch, const WorkingSet *set, double *gradient,
                       double budget);

#endif
