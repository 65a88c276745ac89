/* The quadratic program of every support vector machine:
 *
 *     minimise  beta' K beta / 2 - t' beta   for   lower <= beta <= upper,
 *
 * while the sum of beta over each group of variables stays as it started. In LIBSVM's terms,
 * beta_i = y_i alpha_i. The gradient g = t - K beta points the way down, so beta is optimal when in
 * each group no variable that can rise has a larger g than one that can fall. The gap is the
 * largest such excess. */
#ifndef MERCER_SOLVE_QP_QP_H
#define MERCER_SOLVE_QP_QP_H

#include "backend/backend.h"

typedef struct QuadraticProgram {
    const Backend *backend;
    const Points *float64;
    const Points *float32; /* the same points, for speed; or NULL */

    /* The problem is on `count` of those points, each with `copies` variables: 1, or 2 in
     * regression. Variable v belongs to the point rows[v % count]. */
    const int64_t *rows;
    int64_t count;
    int copies;

    /* For each variable. The bounds are finite. */
    const double *targets, *lower, *upper;
    const uint8_t *groups; /* 0 or 1; NULL for one group */

    double tolerance;   /* for the gap */
    int64_t max_steps;  /* 0 for no limit */
    int64_t max_rounds; /* 0 for the usual limit */
    bool shrinking;
} QuadraticProgram;

/* All from a float64 product over every row. */
typedef struct QpReport {
    double gap; /* above the tolerance only at a limit on steps, or if rounding allows no less */
    double objective;
    double rounding; /* roughly the error in K beta, from that of the entries of K that were met */
    double offsets[2]; /* each group's multiplier: the g of its free variables. It is -rho */
    int64_t steps;     /* of pairs */
    int64_t rounds;    /* of working sets */
} QpReport;

/* beta starts at any feasible point, and ends at the solution. `sums`, unless NULL, receives K beta
 * for each of the `count` points. Reports progress within the current span. */
mercer_status qp_solve(mercer_context *context, const QuadraticProgram *qp, double *beta,
                       double *sums, QpReport *report);

#endif
