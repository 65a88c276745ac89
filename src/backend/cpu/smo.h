/* Sequential minimal optimisation on a working set, with the second-order choice of Fan, Chen and
 * Lin (2005). A step moves weight from a variable j with a low gradient to a variable i with a high
 * one, and takes two passes over vectors in cache. */
#ifndef MERCER_BACKEND_CPU_SMO_H
#define MERCER_BACKEND_CPU_SMO_H

#include "backend/cpu/tile.h"

#define SET_VECTORS (MAX_WORKING_SET / LANES)
#define BARRED ((Real)1e30)

/* Gradients are measured from the middle of their group's gap, in units of the widest gap, so that
 * float32 resolves them at every stage of a fit. */
typedef struct Smo {
    Vector gradient[SET_VECTORS], diagonal[SET_VECTORS];
    /* For each group: 0 where a variable of that group can move that way, and otherwise BARRED. */
    Vector no_rise[2][SET_VECTORS], no_fall[2][SET_VECTORS];
    VectorBits positions[SET_VECTORS];
    int64_t vectors;
} Smo;

typedef struct Extremes {
    int64_t highest; /* of the variables that can rise */
    Real gap;        /* down to the lowest that can fall */
} Extremes;

/* A value's last bits give way to its position, so that one maximum finds both. */
INLINE Vector tag(Vector values, VectorBits positions) {
    return (Vector)(((VectorBits)values & ~(RealBits)(MAX_WORKING_SET - 1)) | positions);
}

INLINE int64_t tagged_position(Real value) {
    RealBits bits;
    memcpy(&bits, &value, sizeof bits);
    return (int64_t)(bits & (MAX_WORKING_SET - 1));
}

INLINE void mark_bounds(Smo *smo, const WorkingSet *set, int64_t i) {
    int group = set->groups ? set->groups[i] : 0;
    ((Real *)smo->no_rise[group])[i] = set->beta[i] < set->upper[i] ? 0 : BARRED;
    ((Real *)smo->no_fall[group])[i] = set->beta[i] > set->lower[i] ? 0 : BARRED;
}

/* gradient -= step (k_i - k_j), and the group's extremes after that. */
INLINE Extremes update(Smo *smo, int group, Real step, const Real *k_i, const Real *k_j) {
    Vector highest = vector_all(-BARRED);
    Vector lowest = vector_all(BARRED);
    for (int64_t v = 0; v < smo->vectors; v++) {
        Vector change = vector_load(k_j + v * LANES) - vector_load(k_i + v * LANES);
        Vector g = vector_fma(vector_all(step), change, smo->gradient[v]);
        smo->gradient[v] = g;
        highest = vector_max(highest, tag(g - smo->no_rise[group][v], smo->positions[v]));
        lowest = vector_min(lowest, g + smo->no_fall[group][v]);
    }
    Real high = vector_largest(highest);
    return (Extremes){tagged_position(high), high + vector_largest(-lowest)};
}

/* Along a pair's direction. Rounding or an indefinite kernel may leave none, or less. */
INLINE Vector curvature(Vector diagonals, Vector k) {
    return vector_max(vector_fma(vector_all(-2), k, diagonals),
                      vector_fma(vector_abs(diagonals),
                                 vector_all(BY_PRECISION(DBL_EPSILON, FLT_EPSILON)),
                                 vector_all(BY_PRECISION(1e-200, 1e-25F))));
}

/* The partner for i that promises the most, or -1. */
INLINE int64_t best_partner(const Smo *smo, int group, int64_t i, const Real *k_i) {
    Real g_i = ((const Real *)smo->gradient)[i];
    Real k_ii = ((const Real *)smo->diagonal)[i];
    Vector best = vector_all(0);
    for (int64_t v = 0; v < smo->vectors; v++) {
        Vector slope = vector_max(g_i - smo->gradient[v] - smo->no_fall[group][v], vector_all(0));
        Vector gain =
            slope * slope / curvature(k_ii + smo->diagonal[v], vector_load(k_i + v * LANES));
        best = vector_max(best, tag(vector_min(gain, vector_all(BARRED)), smo->positions[v]));
    }
    Real gain = vector_largest(best);
    return gain >= REAL_MIN ? tagged_position(gain) : -1;
}

static void load_working_set(Smo *smo, Matrix k, const WorkingSet *set) {
    smo->vectors = divide_up(k.rows, LANES);
    for (int64_t i = 0; i < smo->vectors * LANES; i++) {
        bool real = i < k.rows;
        int group = real && set->groups ? set->groups[i] : 0;
        ((Real *)smo->gradient)[i] =
            real ? (Real)((set->gradient[i] - set->middles[group]) / set->gap) : 0;
        ((Real *)smo->diagonal)[i] = real ? (Real)matrix_get(k, i, i) : 0;
        ((RealBits *)smo->positions)[i] = (RealBits)i;
        for (int other = 0; other < 2; other++)
            ((Real *)smo->no_rise[other])[i] = ((Real *)smo->no_fall[other])[i] = BARRED;
        if (real)
            mark_bounds(smo, set, i);
    }
}

/* Returns the amount moved from j to i. A variable that reaches a bound is exactly on it. */
INLINE double transfer(WorkingSet *set, int64_t i, int64_t j, double wanted) {
    double room_i = set->upper[i] - set->beta[i];
    double room_j = set->beta[j] - set->lower[j];
    double amount = wanted < room_i ? wanted : room_i;
    amount = amount < room_j ? amount : room_j;
    set->beta[i] = amount == room_i ? set->upper[i] : set->beta[i] + amount;
    set->beta[j] = amount == room_j ? set->lower[j] : set->beta[j] - amount;
    return amount;
}

static void descend(Matrix k, WorkingSet *set) {
    Smo smo;
    load_working_set(&smo, k, set);
    Real tolerance = (Real)(set->tolerance / set->gap);
    const Real *k_i = k.data;
    const Real *k_j = k.data;
    Real step = 0;
    for (set->steps = 0;; set->steps++) {
        Extremes worst = update(&smo, 0, step, k_i, k_j);
        Extremes second = set->groups ? update(&smo, 1, 0, k_i, k_j) : worst;
        int group = second.gap > worst.gap;
        worst = group ? second : worst;
        set->solved = worst.gap <= tolerance;
        if (set->solved || set->steps == set->max_steps)
            return;
        int64_t i = worst.highest;
        k_i = (const Real *)k.data + i * k.row_stride;
        int64_t j = best_partner(&smo, group, i, k_i);
        if (j < 0 || j >= k.rows || i >= k.rows)
            return;
        k_j = (const Real *)k.data + j * k.row_stride;
        const Real *g = (const Real *)smo.gradient;
        Real along = curvature(vector_all(k_i[i] + k_j[j]), vector_all(k_i[j]))[0];
        step = (Real)(transfer(set, i, j, set->gap * (g[i] - g[j]) / along) / set->gap);
        mark_bounds(&smo, set, i);
        mark_bounds(&smo, set, j);
    }
}

#endif
