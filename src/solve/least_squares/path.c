#include "solve/least_squares/path.h"

#include <math.h>

enum {
    ZOOMS = 12
};

RowCount count_rows(const double *weights, int64_t rows) {
    if (!weights)
        return (RowCount){(double)rows, (double)rows};
    double total = 0, used = 0;
    for (int64_t i = 0; i < rows; i++) {
        total += weights[i];
        used += weights[i] > 0;
    }
    return (RowCount){total, fmax(total, used)};
}

PathPoint path_at(const RidgePath *path, int64_t target, double lambda) {
    PathPoint point = {lambda, .residual_squares = path->unexplained[target]};
    double determinant = 1; /* what has not yet been passed to a logarithm */
    for (int64_t k = 0; k < path->size; k++) {
        double eigenvalue = path->eigenvalues[k], z = matrix_get(path->projections, target, k);
        double inverse = 1 / (eigenvalue + lambda);
        double kept = eigenvalue * inverse, lost = lambda * inverse;
        point.residual_squares += z * z * lost * lost;
        point.weight_squares += z * z * kept * inverse;
        point.freedom += kept;
        point.slack += lost;
        determinant *= lost;
        if (determinant < 1e-100 || k + 1 == path->size) {
            point.log_determinant -= log(determinant);
            determinant = 1;
        }
    }
    return point;
}

/* A grid in log(lambda), since the loss may have several dips, and then halving around its best. */
double path_minimise(const RidgePath *path, int64_t target, PathLoss *loss, const void *user) {
    double least = INFINITY, greatest = 0;
    for (int64_t k = 0; k < path->size; k++) {
        least = fmin(least, path->eigenvalues[k]);
        greatest = fmax(greatest, path->eigenvalues[k]);
    }
    if (path->size == 0)
        return 1;
    double top = log(greatest) + 10, step = 0.5, best = top, lowest = INFINITY;
    int count = (int)((top - log(least) + 25) / step);
    for (int zoom = 0; zoom <= ZOOMS; zoom++) {
        for (int i = 0; i <= count; i++) {
            double value = loss(path, path_at(path, target, exp(top - i * step)), user);
            if (value < lowest) {
                lowest = value;
                best = top - i * step;
            }
        }
        step = zoom == 0 ? step : step / 2;
        top = best + step / 2;
        count = 1;
    }
    return exp(best);
}

static double validation_loss(const RidgePath *path, PathPoint point, const void *unused) {
    (void)unused;
    double spare = path->count.observations - path->intercept - (double)path->size + point.slack;
    return point.residual_squares / (spare * spare);
}

mercer_status choose_by_validation(mercer_context *context, void *unused, const RidgePath *path,
                                   double *lambdas) {
    (void)context, (void)unused;
    for (int64_t j = 0; j < path->projections.rows; j++)
        lambdas[j] = path_minimise(path, j, validation_loss, NULL);
    return MERCER_OK;
}
