/* exp(-|u - v|^2 / 2) = exp(-|u|^2 / 2) exp(-|v|^2 / 2) sum_t (u . v)^t / t!, cut off at an order.
 *
 * The terms left out of k(u, u) are the tail of a Poisson distribution with mean |u|^2. By Cauchy
 * and Schwarz, the longest u then bounds the error of every pair. */
#include "gram/features/gaussian.h"
#include "gram/features/monomials.h"
#include "gram/features/rows.h"

#include <math.h>

/* Past this |u|^2, every feature of an order that fits in memory is 0. */
static const double FAR_SQUARED = 0x1p56;

typedef struct Series {
    Gaussian gaussian;
    Monomials monomials;
} Series;

static double squared_length(const double *u, int64_t count) {
    double sum = 0;
    for (int64_t j = 0; j < count; j++)
        sum += u[j] * u[j];
    return sum < FAR_SQUARED ? sum : FAR_SQUARED;
}

/* P(N > order). Sums the side of the distribution that lies away from its mean. */
static double poisson_tail(double mean, int64_t order) {
    bool upper = mean < (double)order + 1;
    double t = (double)order + upper;
    int sign;
    double term = exp(t * log(mean) - mean - lgamma_r(t + 1, &sign));
    double sum = 0;
    while (term > DBL_EPSILON * sum) {
        sum += term;
        term *= upper ? mean / ++t : t-- / mean;
    }
    return upper ? sum : 1 - sum;
}

static int64_t dimension_at(int64_t width, int64_t order) {
    return monomials_count(&(Monomials){.width = width, .degree = order});
}

/* The least order that meets the goal, or else the highest that fits. */
static int64_t choose_order(double mean, int64_t width, int64_t most_features) {
    int64_t low = 0;
    for (int64_t high = most_features - 1; low < high;) {
        int64_t middle = (low + high + 1) / 2;
        if (dimension_at(width, middle) <= most_features &&
            poisson_tail(mean, middle - 1) > GAUSSIAN_GOAL)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The least and the greatest |u|^2 of the rows. */
typedef struct Reach {
    double shortest, longest;
} Reach;

static Reach measure_reach(const Gaussian *gaussian, Matrix x, double *u) {
    Reach reach = {FAR_SQUARED, 0};
    for (int64_t i = 0; i < x.rows; i++) {
        gaussian_whiten(gaussian, x, i, u);
        double squared = squared_length(u, gaussian->leaf->depth);
        reach = (Reach){fmin(reach.shortest, squared), fmax(reach.longest, squared)};
    }
    return reach;
}

/* The origin is given up if no order that fits meets the goal, or if at the user's order every
 * row's features vanish. */
static bool origin_serves(Reach reach, int64_t width, int64_t most, const FeatureOptions *options) {
    if (isnan(options->order))
        return poisson_tail(reach.longest, choose_order(reach.longest, width, most)) <=
               GAUSSIAN_GOAL;
    return poisson_tail(reach.shortest, (int64_t)options->order) < 1 - GAUSSIAN_GOAL;
}

static mercer_status fit(mercer_context *context, Arena *arena, const MapSource *source,
                         const KernelData *data, const FeatureOptions *options) {
    Gaussian gaussian = gaussian_of(source);
    int64_t width = gaussian.leaf->depth;
    int64_t most = whole_or(options->dim, DEFAULT_MOST_FEATURES);
    double *scratch;
    ALLOCATE(context, arena, scratch, 2 * width + data->x.columns);
    Reach reach = measure_reach(&gaussian, data->x, scratch);
    bool centred = options->centre || !origin_serves(reach, width, most, options);
    if (centred) {
        matrix_column_moments(data->x, NULL, source->centre.data, scratch);
        reach = measure_reach(&gaussian, data->x, scratch);
    }

    int64_t order = whole_or(options->order, choose_order(reach.longest, width, most));
    TRY(feature_check_memory(context, dimension_at(width, order), 1));
    if (!isnan(options->dim) && dimension_at(width, order) > most)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "order %" PRId64 " gives %" PRId64 " features, but dim is %" PRId64, order,
                    dimension_at(width, order), most);
    double bound = poisson_tail(reach.longest, order);
    if (bound > (isnan(options->order) && isnan(options->dim) ? GAUSSIAN_GOAL : 0.99))
        TRY(state_add_note(
            context, source->state,
            "At order %" PRId64 " the series leaves an error of up to %.0e, as a "
            "row is %.0f lengths from the %s: use a higher order, or another method.",
            order, bound, sqrt(reach.longest), centred ? "mean" : "origin"));
    TRY(state_set(context, source->state, "centred", json_boolean(centred)));
    TRY(state_set(context, source->state, "order", json_integer(order)));
    return state_set(context, source->state, "error_bound", json_real(bound));
}

static void compute(const void *self, Matrix x, int64_t row, double *u, double *features) {
    const Series *series = self;
    int64_t width = series->monomials.width;
    gaussian_whiten(&series->gaussian, x, row, u);
    double squared = squared_length(u, width);
    for (int64_t j = 0; squared == FAR_SQUARED && j < width; j++)
        u[j] = 0;
    double halvings = squared * (M_LOG2E / 2);
    Wide envelope = {series->gaussian.amplitude * exp2(floor(halvings) - halvings),
                     -(int64_t)halvings};
    monomials_compute(&series->monomials, u, envelope, u + 2 * width, features);
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    Series series = *(const Series *)map->self;
    Wide *weights;
    ALLOCATE(context, arena, weights, series.monomials.degree + 1);
    weights[0] = WIDE_ONE;
    for (int64_t t = 1; t <= series.monomials.degree; t++)
        weights[t] = wide_scaled(weights[t - 1], 1, (double)t);
    TRY(monomials_weigh(context, arena, weights, &series.monomials));
    RowMap rows = {&series, 2 * series.monomials.width + map->dimension, compute};
    return map_rows(context, arena, &rows, x, out);
}

static mercer_status name(NameList *list, const FeatureMap *map) {
    const Series *series = map->self;
    const char **variables;
    TRY(name_coordinates(list, series->gaussian.leaf, &variables));
    return monomials_name(list, &series->monomials, variables);
}

static mercer_status open_series(mercer_context *context, const MapSource *source,
                                 FeatureMap *map) {
    const json_t *order = json_object_get(source->state->metadata, "order");
    if (!json_is_integer(order) || json_integer_value(order) < 0)
        return FAIL(context, MERCER_BAD_FILE, "the model's 'order' is missing or invalid");
    Series *series;
    ALLOCATE(context, &source->state->arena, series, 1);
    series->gaussian = gaussian_of(source);
    series->monomials =
        (Monomials){.width = series->gaussian.leaf->depth, .degree = json_integer_value(order)};
    *map = (FeatureMap){monomials_count(&series->monomials), series, apply, name, NULL};
    return MERCER_OK;
}

const FeatureMethod TAYLOR_METHOD = {TAKES_DIM | TAKES_SERIES, .approximate = true, is_gaussian,
                                     fit, open_series};
