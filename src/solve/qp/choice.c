/* Which variables to work on, and which to leave alone. */
#include "solve/qp/state.h"

#include <math.h>

typedef struct Candidate {
    double score;
    int64_t variable;
} Candidate;

/* The best candidates so far. Most fall short of the floor, and cost one comparison. */
typedef struct Shortlist {
    double floor;
    int64_t count, wanted;
    Candidate items[2 * MAX_WORKING_SET];
} Shortlist;

/* Hoare's selection: moves the `wanted` highest scores to the front, the least of them last. */
static void select_highest(Candidate *items, int64_t count, int64_t wanted) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        double pivot = items[wanted - 1].score;
        int64_t i = low;
        int64_t j = high;
        while (i <= j) {
            while (items[i].score > pivot)
                i++;
            while (items[j].score < pivot)
                j--;
            if (i <= j) {
                Candidate moved = items[i];
                items[i++] = items[j];
                items[j--] = moved;
            }
        }
        low = j < wanted - 1 ? i : low;
        high = i > wanted - 1 ? j : high;
    }
}

static void trim(Shortlist *list) {
    if (list->count <= list->wanted)
        return;
    select_highest(list->items, list->count, list->wanted);
    list->count = list->wanted;
    list->floor = list->items[list->wanted - 1].score;
}

static inline void offer(Shortlist *list, double score, int64_t variable) {
    list->items[list->count++] = (Candidate){score, variable};
    if (list->count == 2 * list->wanted + 16)
        trim(list);
}

static void add_working(QpState *state, int64_t variable) {
    if (state->is_working[variable])
        return;
    state->is_working[variable] = true;
    state->working[state->working_count++] = variable;
}

/* Keeps the newest free variables. */
static int64_t keep_free(QpState *state, int64_t *kept) {
    int64_t count = 0;
    for (int64_t i = 0; i < state->working_count; i++) {
        int64_t v = state->working[i];
        state->is_working[v] = false;
        if (count < state->working_limit / 2 && can_rise(state, v) && can_fall(state, v))
            kept[count++] = v;
    }
    state->working_count = 0;
    return count;
}

void qp_choose_working_set(QpState *state) {
    const QuadraticProgram *qp = state->qp;
    int64_t kept[MAX_WORKING_SET / 2];
    int64_t kept_count = keep_free(state, kept);
    int groups = qp->groups ? 2 : 1;

    /* For each group, those that can rise by g, and those that can fall by -g. */
    Shortlist lists[2][2];
    for (int i = 0; i < 4; i++) {
        Shortlist *list = &lists[i / 2][i % 2];
        list->floor = -INFINITY;
        list->count = 0;
        list->wanted = (state->working_limit - kept_count) / (2 * (int64_t)groups);
    }
    FOR_ACTIVE (state, v, p) {
        double g = qp->targets[v] - state->sums[p];
        Shortlist *own = lists[group_of(qp, v)];
        if ((g > own[0].floor) & can_rise(state, v))
            offer(&own[0], g, v);
        if ((-g > own[1].floor) & can_fall(state, v))
            offer(&own[1], -g, v);
    }

    state->gap = 0;
    for (int group = 0; group < groups; group++) {
        double best[2] = {-INFINITY, -INFINITY};
        for (int side = 0; side < 2; side++) {
            Shortlist *list = &lists[group][side];
            trim(list);
            for (int64_t i = 0; i < list->count; i++) {
                best[side] = list->items[i].score > best[side] ? list->items[i].score : best[side];
                add_working(state, list->items[i].variable);
            }
        }
        state->highest[group] = best[0];
        state->lowest[group] = -best[1];
        state->gap = fmax(state->gap, best[0] + best[1]);
    }
    for (int64_t i = 0; i < kept_count; i++)
        add_working(state, kept[i]);
}

/* Whether no active variable would pair with it (Joachims 1998). */
static bool is_held(const QpState *state, int64_t v) {
    double g = gradient_of(state, v);
    int group = group_of(state->qp, v);
    bool rises = can_rise(state, v), falls = can_fall(state, v); /* no branches: they are random */
    return !(state->is_working[v] | (rises & (g >= state->lowest[group])) |
             (falls & (g <= state->highest[group])));
}

static bool point_is_held(const QpState *state, int64_t p) {
    return is_held(state, p) && (state->qp->copies == 1 || is_held(state, p + state->qp->count));
}

bool qp_shrink(QpState *state, int64_t least) {
    int64_t held = 0;
    for (int64_t k = 0; k < state->active_count; k++)
        held += point_is_held(state, state->active[k]);
    if (held < least)
        return false;
    int64_t count = 0;
    for (int64_t k = 0; k < state->active_count; k++) {
        int64_t p = state->active[k];
        state->active[count] = p;
        count += !point_is_held(state, p);
    }
    state->active_count = count;
    return true;
}
