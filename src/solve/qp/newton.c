/* An active-set method on a working set. Pair steps zigzag when K has low rank or bad scaling, or C
 * is large; Newton steps do not. Variables join a face one at a time, the worst first. Each step
 * minimises over the face, and a variable that meets a bound leaves. Where K has no curvature the
 * step runs to a bound, so the face stays about as small as K's rank. */
#include "solve/columns.h"
#include "solve/qp/state.h"

#include <math.h>
#include <string.h>

typedef struct Face {
    Matrix k;
    const WorkingSet *set;
    double *gradient;

    int64_t count;
    int64_t members[MAX_WORKING_SET];
    bool is_member[MAX_WORKING_SET];

    /* L L' is the members' block of K, plus `lift` for each pair in one group. That changes nothing
     * on steps that keep the groups' sums, and makes the block regular if it is so on those. */
    Matrix l;
    double lift;

    double direction[MAX_WORKING_SET], ones[2][MAX_WORKING_SET]; /* for each member */
    double product[MAX_WORKING_SET];                             /* K direction */
} Face;

static int group_at(const Face *b, int64_t i) {
    return b->set->groups ? b->set->groups[i] : 0;
}

static double *row_of(Matrix a, int64_t i) {
    return (double *)a.data + i * a.row_stride;
}

static void solve_lower(const Face *b, double *x) {
    for (int64_t a = 0; a < b->count; a++)
        x[a] = (x[a] - array_dot(row_of(b->l, a), x, a)) / row_of(b->l, a)[a];
}

static void solve_upper(const Face *b, double *x) {
    for (int64_t a = b->count - 1; a >= 0; a--) {
        x[a] /= row_of(b->l, a)[a];
        array_add(-x[a], row_of(b->l, a), x, a);
    }
}

static void join(Face *b, int64_t i) {
    const double *k_i = row_of(b->k, i);
    if (b->count == 0)
        b->lift = k_i[i] != 0 ? fabs(k_i[i]) : 1;
    double *row = row_of(b->l, b->count);
    for (int64_t a = 0; a < b->count; a++)
        row[a] = k_i[b->members[a]] + (group_at(b, b->members[a]) == group_at(b, i)) * b->lift;
    solve_lower(b, row);
    double pivot = k_i[i] + b->lift - array_dot(row, row, b->count);
    row[b->count] = sqrt(fmax(fabs(pivot), 4 * DBL_EPSILON * (fabs(k_i[i]) + b->lift)));
    b->members[b->count++] = i;
    b->is_member[i] = true;
}

/* Deletes a row of L, and rotates the columns to make it triangular again. */
static void leave(Face *b, int64_t position) {
    b->is_member[b->members[position]] = false;
    b->count--;
    double *cosines = b->ones[0];
    double *sines = b->ones[1];
    for (int64_t a = position; a < b->count; a++) {
        b->members[a] = b->members[a + 1];
        double *row =
            memcpy(row_of(b->l, a), row_of(b->l, a + 1), (size_t)(a + 2) * sizeof(double));
        for (int64_t c = position; c < a; c++) {
            double left = row[c];
            row[c] = cosines[c] * left + sines[c] * row[c + 1];
            row[c + 1] = cosines[c] * row[c + 1] - sines[c] * left;
        }
        double length = hypot(row[a], row[a + 1]);
        cosines[a] = row[a] / length;
        sines[a] = row[a + 1] / length;
        row[a] = length;
    }
}

/* The mean over each group's members of a value for each member. It is NaN for a group of none. */
static void group_means(const Face *b, const double *values, double means[2]) {
    double sums[2] = {0};
    double counts[2] = {0};
    for (int64_t a = 0; a < b->count; a++) {
        sums[group_at(b, b->members[a])] += values[a];
        counts[group_at(b, b->members[a])]++;
    }
    for (int group = 0; group < 2; group++)
        means[group] = counts[group] > 0 ? sums[group] / counts[group] : NAN;
}

static void centre(const Face *b, double *values) {
    double means[2];
    group_means(b, values, means);
    for (int64_t a = 0; a < b->count; a++)
        values[a] -= means[group_at(b, b->members[a])];
}

static void gather_gradient(Face *b) {
    for (int64_t a = 0; a < b->count; a++)
        b->direction[a] = b->gradient[b->members[a]];
}

/* The variable whose g lies furthest from its group's members', on a side that it can move to; or
 * -1. A group without members measures from the middle of its first gap. */
static int64_t worst_outsider(Face *b) {
    const WorkingSet *set = b->set;
    double levels[2];
    gather_gradient(b);
    group_means(b, b->direction, levels);
    for (int group = 0; group < 2; group++)
        levels[group] = isnan(levels[group]) ? set->middles[group] : levels[group];
    int64_t worst = -1;
    double most = set->tolerance / 2;
    for (int64_t i = 0; i < b->k.rows; i++) {
        double excess = b->gradient[i] - levels[group_at(b, i)];
        if (fabs(excess) > most && !b->is_member[i] &&
            (excess > 0 ? set->beta[i] < set->upper[i] : set->beta[i] > set->lower[i])) {
            most = fabs(excess);
            worst = i;
        }
    }
    return worst;
}

/* Newton's direction among those that keep the sums: in the coordinates of L, the gradient less its
 * parts along each group's indicator. */
static void find_direction(Face *b) {
    gather_gradient(b);
    centre(b, b->direction);
    solve_lower(b, b->direction);
    for (int group = 0; group < (b->set->groups ? 2 : 1); group++) {
        double *ones = b->ones[group];
        for (int64_t a = 0; a < b->count; a++)
            ones[a] = group_at(b, b->members[a]) == group;
        solve_lower(b, ones);
        if (group == 1)
            array_remove(b->ones[0], ones, b->count);
        array_remove(ones, b->direction, b->count);
    }
    solve_upper(b, b->direction);
    centre(b, b->direction);
}

/* Takes the best step along the direction. Returns the member that stopped it, or -1. */
static int64_t advance(Face *b) {
    const WorkingSet *set = b->set;
    memset(b->product, 0, (size_t)b->k.rows * sizeof(double));
    for (int64_t a = 0; a < b->count; a++)
        array_add(b->direction[a], row_of(b->k, b->members[a]), b->product, b->k.rows);
    double slope = 0;
    double curvature = 0;
    for (int64_t a = 0; a < b->count; a++) {
        slope += b->direction[a] * b->gradient[b->members[a]];
        curvature += b->direction[a] * b->product[b->members[a]];
    }
    if (!(slope > 0 && isfinite(curvature)))
        return -1;

    double length = curvature > 0 ? slope / curvature : INFINITY;
    int64_t blocker = -1;
    for (int64_t a = 0; a < b->count; a++) {
        int64_t i = b->members[a];
        double room = ((b->direction[a] > 0 ? set->upper[i] : set->lower[i]) - set->beta[i]) /
                      b->direction[a];
        if (b->direction[a] != 0 && room <= length) {
            length = room;
            blocker = a;
        }
    }
    for (int64_t a = 0; a < b->count; a++) {
        int64_t i = b->members[a];
        double next =
            a == blocker ? b->direction[a] * INFINITY : set->beta[i] + length * b->direction[a];
        set->beta[i] = fmin(fmax(next, set->lower[i]), set->upper[i]);
    }
    array_add(-length, b->product, b->gradient, b->k.rows);
    return blocker;
}

double qp_newton_steps(Matrix k, Matrix scratch, const WorkingSet *set, double *gradient,
                       double budget) {
    Face b = {.k = k, .set = set, .gradient = gradient, .l = scratch};
    double spent = 0;
    for (int64_t next; spent < budget && (next = worst_outsider(&b)) >= 0;) {
        join(&b, next);
        for (int64_t blocker = 0; blocker >= 0;) {
            spent += (double)((b.count + 8) * (k.rows + 4 * b.count));
            find_direction(&b);
            blocker = advance(&b);
            if (blocker >= 0)
                leave(&b, blocker);
        }
    }
    return spent;
}
