/* Cholesky's method with pivoting, on the correlations: their diagonal is 1 in any units. */
#include "kernel/covariance.h"

#include <float.h>
#include <math.h>

/* Wide enough for a matrix that came out of an inversion. */
static const double ASYMMETRY_TOLERANCE = 1e-10;
static const double ROUNDING_PER_COLUMN = 8 * DBL_EPSILON;

typedef struct Factoring {
    int64_t n, rank;
    double *units;    /* the roots of cov's diagonal */
    double *residual; /* the correlations, less what the factor explains so far */
    double *factor;   /* L' of the correlations: row k is zero at the pivots before the k-th */
    int64_t *pivots;
} Factoring;

static mercer_status refuse(mercer_context *context, const Parameter *cov) {
    return FAIL(context, MERCER_INVALID_ARGUMENT, "cov must be positive %s",
                cov->type->form == FORM_PRIOR ? "semi-definite" : "definite");
}

static mercer_status correlate(mercer_context *context, const Parameter *cov, Factoring *f) {
    int64_t n = f->n;
    for (int64_t i = 0; i < n; i++) {
        if (cov->values[i * n + i].number < 0)
            return refuse(context, cov);
        f->units[i] = sqrt(cov->values[i * n + i].number);
        for (int64_t j = 0; j <= i; j++) {
            double lower = cov->values[i * n + j].number;
            double gap = cov->values[j * n + i].number - lower;
            if (fabs(gap) > ASYMMETRY_TOLERANCE * f->units[i] * f->units[j])
                return FAIL(context, MERCER_INVALID_ARGUMENT,
                            "cov must be symmetric, but its entries (%" PRId64 ", %" PRId64
                            ") and (%" PRId64 ", %" PRId64 ") differ",
                            j, i, i, j);
            double correlation = lower == 0 ? 0 : (lower + gap / 2) / f->units[i] / f->units[j];
            f->residual[i * n + j] = f->residual[j * n + i] = correlation;
        }
    }
    return MERCER_OK;
}

/* Takes out one more row of the factor, unless only rounding is left on the diagonal. */
static bool eliminate(Factoring *f, double tolerance) {
    int64_t n = f->n;
    int64_t pivot = 0;
    for (int64_t i = 1; i < n; i++)
        if (f->residual[i * n + i] > f->residual[pivot * n + pivot])
            pivot = i;
    if (!(f->residual[pivot * n + pivot] > tolerance))
        return false;

    double root = sqrt(f->residual[pivot * n + pivot]);
    double *row = &f->factor[f->rank * n];
    for (int64_t j = 0; j < n; j++) {
        row[j] = f->residual[pivot * n + j] / root;
        f->residual[pivot * n + j] = f->residual[j * n + pivot] = 0;
    }
    row[pivot] = 0;
    for (int64_t i = 0; i < n; i++)
        if (row[i] != 0)
            for (int64_t j = 0; j < n; j++)
                f->residual[i * n + j] -= row[i] * row[j];
    row[pivot] = root;
    f->pivots[f->rank++] = pivot;
    return true;
}

/* Forward substitution on the rows of L, in the order of the pivots. */
static void invert(const Factoring *f, double *inverse) {
    int64_t n = f->n;
    for (int64_t i = 0; i < n; i++) {
        const double *l = &f->factor[f->pivots[i]];
        double *row = &inverse[i * n];
        row[f->pivots[i]] = 1;
        for (int64_t k = 0; k < i; k++)
            for (int64_t j = 0; j < n; j++)
                row[j] -= l[k * n] * inverse[k * n + j];
        for (int64_t j = 0; j < n; j++)
            row[j] /= l[i * n];
    }
}

static mercer_status factor(mercer_context *context, Arena *scratch, const Parameter *cov,
                            double *mixing) {
    int64_t n = cov->width;
    Factoring f = {.n = n};
    ALLOCATE(context, scratch, f.units, n);
    ALLOCATE(context, scratch, f.residual, n * n);
    ALLOCATE(context, scratch, f.factor, n * n);
    ALLOCATE(context, scratch, f.pivots, n);
    TRY(correlate(context, cov, &f));

    double tolerance = ROUNDING_PER_COLUMN * (double)n;
    while (f.rank < n && eliminate(&f, tolerance))
        continue;
    for (int64_t i = 0; i < n * n; i++)
        if (!(fabs(f.residual[i]) <= 2 * tolerance))
            return refuse(context, cov);

    bool metric = cov->type->form == FORM_METRIC;
    if (metric && f.rank < n)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "cov must be positive definite, but is singular");
    if (metric)
        invert(&f, mixing);
    for (int64_t i = 0; i < n * n; i++)
        mixing[i] = metric ? mixing[i] / f.units[i % n] : f.factor[i] * f.units[i % n];
    return MERCER_OK;
}

mercer_status covariance_factor(mercer_context *context, const Parameter *cov, double *mixing) {
    Arena scratch = {0};
    mercer_status status = factor(context, &scratch, cov, mixing);
    arena_release(&scratch);
    return status;
}
