#include "gram/witness.h"

#include <stdlib.h>

typedef struct Share {
    int64_t row;
    double weight, root; /* c_i and sqrt(K_ii) */
} Share;

static int by_falling_reach(const void *left, const void *right) {
    const Share *a = left, *b = right;
    double gap = fabs(b->weight) * b->root - fabs(a->weight) * a->root;
    return gap != 0 ? (gap > 0) - (gap < 0) : (a->row > b->row) - (a->row < b->row);
}

static int by_row(const void *left, const void *right) {
    const Share *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

/* The tolerance is sum |c_i| |c_j| error_ij, and the error of this very sum. */
static Witness weigh(Matrix k, Rounding rounding, const Share *shares, int64_t count) {
    double value = 0, size = 0, length = 0, mass = 0, reach = 0;
    for (const Share *a = shares; a < shares + count; a++)
        length = hypot(length, a->weight);
    for (const Share *a = shares; a < shares + count; a++) {
        double sum = 0, sizes = 0, weight = a->weight / length;
        for (const Share *b = shares; b < shares + count; b++) {
            double term = matrix_get(k, a->row, b->row) * b->weight;
            sum += term;
            sizes += fabs(term);
        }
        value += weight * sum / length;
        size += fabs(weight) * sizes / length;
        mass += fabs(weight);
        reach += fabs(weight) * a->root;
    }
    double summing = DBL_EPSILON * (4 + sqrt((double)count));
    return (Witness){NULL, value,
                     rounding.absolute * mass * mass + (rounding.relative + summing) * size +
                         rounding.arithmetic * reach * reach};
}

/* The shares are put in the order of their rows. */
static mercer_status offer_shares(mercer_context *context, Arena *arena, Matrix k,
                                  Rounding rounding, Share *shares, int64_t count, Witness *best) {
    qsort(shares, (size_t)count, sizeof *shares, by_row);
    Witness found = weigh(k, rounding, shares, count);
    double margin = found.value + found.tolerance;
    if (!(margin < (best->weights ? best->value + best->tolerance : 0)))
        return MERCER_OK;
    ALLOCATE(context, arena, found.weights, k.rows);
    double length = 0;
    for (int64_t i = 0; i < count; i++)
        length = hypot(length, shares[i].weight);
    for (int64_t i = 0; i < count; i++)
        found.weights[shares[i].row] = shares[i].weight / copysign(length, shares[0].weight);
    *best = found;
    return MERCER_OK;
}

static Share share_of(Matrix k, Rounding rounding, int64_t row, double weight) {
    return (Share){row, weight, sqrt(fabs(matrix_get(k, row, row)) + rounding.absolute)};
}

mercer_status witness_offer(mercer_context *context, Arena *arena, Matrix k, Rounding rounding,
                            const double *direction, int64_t count, Witness *best) {
    Share *shares;
    ALLOCATE(context, arena, shares, count);
    int64_t used = 0;
    for (int64_t i = 0; i < count; i++)
        if (direction[i] != 0 && isfinite(direction[i]))
            shares[used++] = share_of(k, rounding, i, direction[i]);
    qsort(shares, (size_t)used, sizeof *shares, by_falling_reach);
    bool rounded = rounding.absolute > 0 || rounding.relative > 0;
    for (int64_t part = 1; rounded && 2 * part <= used; part += 1 + part / 4)
        TRY(offer_shares(context, arena, k, rounding, shares, part, best));
    return offer_shares(context, arena, k, rounding, shares, used, best);
}

/* With u <= v on the diagonal and w^2 > u v off it, u t^2 - 2 w t + v is negative at t = sqrt(v /
 * u) and, for a u of about 0, at t = 1 + v / w. */
mercer_status witness_offer_pair(mercer_context *context, Arena *arena, Matrix k, Rounding rounding,
                                 Breach minor, Witness *best) {
    int64_t i = minor.row, j = minor.column;
    if (i == j)
        return offer_shares(context, arena, k, rounding, (Share[]){share_of(k, rounding, i, 1)}, 1,
                            best);
    double entry = matrix_get(k, i, j);
    if (matrix_get(k, i, i) > matrix_get(k, j, j))
        i = minor.column, j = minor.row;
    double u = fmax(0, rounding_ceiling(rounding, matrix_get(k, i, i)));
    double v = fmax(0, rounding_ceiling(rounding, matrix_get(k, j, j)));
    double w = fabs(entry) * (1 - rounding.relative) - rounding.absolute;
    double t = fmin(sqrt(v) / sqrt(u), 1 + v / w);
    Share shares[] = {share_of(k, rounding, i, 1),
                      share_of(k, rounding, j, -copysign(1 / t, entry))};
    return offer_shares(context, arena, k, rounding, shares, 2, best);
}
