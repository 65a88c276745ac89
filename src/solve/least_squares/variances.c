#include "solve/least_squares/variances.h"

#include <math.h>

static const double DEFAULT_RATE = 1e-6;

/* An exact fit would drive a variance to 0. It stays within this factor of its natural scale. */
static const double RANGE = 1e30;

typedef struct Variance {
    double given; /* NaN if it is to be fitted */
    double unit, shape, rate;
} Variance;

typedef struct Variances {
    Variance noise, prior;
} Variances;

static double counted_rows(RowCount count, bool intercept, bool restricted) {
    return restricted ? count.observations - intercept : count.weight;
}

double ridge_log_evidence(PathPoint point, double noise, RowCount count, bool intercept,
                          bool restricted) {
    double misfit = point.residual_squares + point.lambda * point.weight_squares;
    return -(counted_rows(count, intercept, restricted) * log(2 * M_PI * noise) + misfit / noise +
             point.log_determinant + (restricted && intercept ? log(count.weight) : 0)) /
           2;
}

static Variance describe(double given, mercer_hyperprior hyperprior, double unit) {
    double rate = isnan(hyperprior.rate) ? DEFAULT_RATE * unit : hyperprior.rate;
    return isnan(given) ? (Variance){given, unit, hyperprior.shape, rate}
                        : (Variance){given, unit, 0, 0};
}

/* The best variance for `count` terms whose squares have this sum. */
static double estimate(Variance v, double squares, double count) {
    double best = (squares + 2 * v.rate) / (count + 2 * v.shape);
    return isnan(v.given) ? fmin(fmax(best, v.unit / RANGE), v.unit * RANGE) : v.given;
}

static double score(const RidgePath *path, const Variances *v, PathPoint point, double noise,
                    bool restricted) {
    double prior = noise / point.lambda;
    return ridge_log_evidence(point, noise, path->count, path->intercept, restricted) -
           v->noise.shape * log(noise) - v->noise.rate / noise - v->prior.shape * log(prior) -
           v->prior.rate / prior;
}

/* The best noise for a given ratio of the two. */
static double profile_noise(const RidgePath *path, const Variances *v, PathPoint point) {
    if (!isnan(v->prior.given))
        return v->prior.given * point.lambda;
    return estimate(v->noise,
                    point.residual_squares +
                        point.lambda * (point.weight_squares + 2 * v->prior.rate),
                    counted_rows(path->count, path->intercept, true) + 2 * v->prior.shape);
}

static double profile_loss(const RidgePath *path, PathPoint point, const void *variances) {
    return -score(path, variances, point, profile_noise(path, variances, point), true);
}

/* The target's variance, and what that comes to for the weight of an average feature. */
static Variances describe_both(const mercer_bayes_options *options, const RidgePath *path,
                               int64_t target) {
    double total = path->unexplained[target], spread = 0;
    for (int64_t k = 0; k < path->size; k++) {
        total += pow(matrix_get(path->projections, target, k), 2);
        spread += path->eigenvalues[k] / (double)path->size;
    }
    total = total > DBL_MIN * RANGE * RANGE ? total : path->count.weight;
    return (Variances){
        describe(options->noise, options->noise_hyperprior, total / path->count.weight),
        describe(options->prior, options->prior_hyperprior,
                 total / (spread > 0 ? spread : path->count.weight))};
}

/* The evidence has a peak for each scale among the features, so the search starts at the best. */
static double climb(VarianceSearch *search, const RidgePath *path, int64_t target) {
    const mercer_bayes_options *options = search->options;
    Variances v = describe_both(options, path, target);
    PathPoint point = path_at(path, target, path_minimise(path, target, profile_loss, &v));
    double noise = profile_noise(path, &v, point), prior = noise / point.lambda;
    if (!isnan(options->noise_hyperprior.start) || !isnan(options->prior_hyperprior.start)) {
        noise =
            isnan(options->noise_hyperprior.start) ? v.noise.unit : options->noise_hyperprior.start;
        prior =
            isnan(options->prior_hyperprior.start) ? v.prior.unit : options->prior_hyperprior.start;
    }
    double rows = counted_rows(path->count, path->intercept, options->restricted);
    double change = INFINITY;
    for (int64_t step = 0; true; step++) {
        point = path_at(path, target, noise / prior);
        if (target == 0) {
            search->scores[step] = score(path, &v, point, noise, options->restricted);
            search->steps = step;
        }
        if (change < options->tolerance || (double)step + 1 > options->most_steps)
            break;
        double spare = fmax(rows - (double)path->size + point.slack, 0);
        double next_noise = estimate(v.noise, point.residual_squares, spare);
        double next_prior = estimate(v.prior, point.weight_squares, point.freedom);
        change = fabs(log(next_noise / noise)) + fabs(log(next_prior / prior));
        noise = next_noise;
        prior = next_prior;
    }
    search->noises[target] = noise;
    return point.lambda;
}

mercer_status choose_by_evidence(mercer_context *context, void *search, const RidgePath *path,
                                 double *lambdas) {
    for (int64_t j = 0; j < path->projections.rows; j++) {
        lambdas[j] = climb(search, path, j);
        if (!isnormal(lambdas[j]))
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the ratio of the variances is out of float64's range: rescale the data");
    }
    return MERCER_OK;
}
