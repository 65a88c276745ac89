/* exp(-(u - v)^2 / 2) is the integral of psi_t(u) psi_t(v) over t, with
 * psi_t(u) = (2 / pi)^(1/4) exp(-(t - u)^2). The features are its terms under the trapezoid rule,
 * multiplied over the coordinates.
 *
 * The integrand is a Gaussian of deviation 1/2. So a step of pi / q, and a margin of q / 2 beyond
 * the data, each leave an error of about exp(-q^2 / 2). */
#include "gram/features/gaussian.h"
#include "gram/features/rows.h"

#include <math.h>

/* A row of the array "axes", in lengths from the centre. */
typedef struct Axis {
    double first, step, count;
} Axis;

typedef struct Grid {
    Gaussian gaussian;
    const Axis *axes;
    int64_t longest_axis;
} Grid;

typedef struct Extent {
    double low, high;
} Extent;

static const double FINEST = 2 * M_PI; /* the q of half a length, which meets GAUSSIAN_GOAL */
static const double COARSEST = 0.01;
static const double COARSENING = 0.98;
static const double LONGEST_AXIS = 0x1p62;

static int64_t count_points(const Axis *axes, int64_t count) {
    int64_t points = 1;
    for (int64_t j = 0; j < count; j++)
        points = axes[j].count < LONGEST_AXIS ? saturating_product(points, (int64_t)axes[j].count)
                                              : INT64_MAX;
    return points;
}

static Axis lay_axis(const Gaussian *gaussian, int64_t j, Extent data, double q,
                     const FeatureOptions *options) {
    bool has_low = !isnan(options->low);
    bool has_high = !isnan(options->high);
    double step = isnan(options->step) ? 0 : gaussian_lengths(gaussian, j, options->step);
    step = step > 0 ? step : M_PI / q;
    double centre = gaussian->centre[leaf_column(gaussian->leaf, j)];
    double low = has_low ? gaussian_lengths(gaussian, j, options->low - centre) : data.low - q / 2;
    double high =
        has_high ? gaussian_lengths(gaussian, j, options->high - centre) : data.high + q / 2;
    /* A given end is on the grid, despite rounding. Otherwise the grid is symmetric. */
    double steps = fmax(0, (high - low) / step);
    steps = has_low || has_high ? floor(steps + 1e-9) : round(steps);
    double slack = high - low - steps * step;
    return (Axis){has_low ? low : low + (has_high ? slack : slack / 2), step, steps + 1};
}

static mercer_status measure_extents(mercer_context *context, Arena *arena,
                                     const Gaussian *gaussian, Matrix x, Extent **extents) {
    int64_t depth = gaussian->leaf->depth;
    double *u;
    ALLOCATE(context, arena, u, 2 * depth);
    ALLOCATE(context, arena, *extents, depth);
    for (int64_t i = 0; i < x.rows; i++) {
        gaussian_whiten(gaussian, x, i, u);
        for (int64_t j = 0; j < depth; j++)
            (*extents)[j] = (Extent){fmin((*extents)[j].low, u[j]), fmax((*extents)[j].high, u[j])};
    }
    return MERCER_OK;
}

static mercer_status fit(mercer_context *context, Arena *arena, const MapSource *source,
                         const KernelData *data, const FeatureOptions *options) {
    Gaussian gaussian = gaussian_of(source);
    if (gaussian.leaf->mixing &&
        !(isnan(options->step) && isnan(options->low) && isnan(options->high)))
        return FAIL(
            context, MERCER_INVALID_ARGUMENT,
            "with cov the grid's axes are not the columns, so it takes no step, low or high");
    if (options->low > options->high)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "low is above high");
    /* About a row of the data, so that every extent includes 0. */
    matrix_copy(matrix_rows(data->x, 0, 1), source->centre);
    int64_t depth = gaussian.leaf->depth;
    Extent *extents;
    Matrix saved;
    TRY(measure_extents(context, arena, &gaussian, data->x, &extents));
    TRY(state_add_array(context, source->state, "axes", depth, 3, &saved));

    Axis *axes = saved.data;
    int64_t most = whole_or(options->dim, isnan(options->step) ? DEFAULT_MOST_FEATURES : INT64_MAX);
    double q = FINEST;
    for (;;) {
        for (int64_t j = 0; j < depth; j++)
            axes[j] = lay_axis(&gaussian, j, extents[j], q, options);
        if (count_points(axes, depth) <= most)
            break;
        q *= COARSENING;
        if (q < COARSEST)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "no grid of %" PRId64 " points covers these rows: raise dim, or use the "
                        "method 'fourier' or 'nystroem'",
                        most);
    }
    TRY(feature_check_memory(context, count_points(axes, depth), 1));
    if (q < FINEST && (isnan(options->dim) || q < 2))
        return state_add_note(context, source->state,
                              "The grid was coarsened to stay within %" PRId64 " features, which "
                              "leaves an error of about %.0e: raise dim, or use another method.",
                              most, exp(-q * q / 2));
    return MERCER_OK;
}

static void compute(const void *self, Matrix x, int64_t row, double *u, double *features) {
    const Grid *grid = self;
    int64_t depth = grid->gaussian.leaf->depth;
    double *factors = u + 2 * depth;
    gaussian_whiten(&grid->gaussian, x, row, u);
    features[0] = grid->gaussian.amplitude;
    for (int64_t j = 0, count = 1; j < depth; count *= (int64_t)grid->axes[j++].count) {
        Axis axis = grid->axes[j];
        double height = sqrt(axis.step * sqrt(M_2_PI));
        for (int64_t k = 0; k < (int64_t)axis.count; k++) {
            double gap = axis.first + (double)k * axis.step - u[j];
            factors[k] = height * exp(-gap * gap);
        }
        multiply_out(features, count, factors, (int64_t)axis.count);
    }
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    const Grid *grid = map->self;
    RowMap rows = {grid, 2 * grid->gaussian.leaf->depth + grid->longest_axis, compute};
    return map_rows(context, arena, &rows, x, out);
}

static mercer_status open_grid(mercer_context *context, const MapSource *source, FeatureMap *map) {
    Grid *grid;
    ALLOCATE(context, &source->state->arena, grid, 1);
    grid->gaussian = gaussian_of(source);
    Matrix axes;
    TRY(state_require_array(context, source->state, "axes", grid->gaussian.leaf->depth, 3, &axes));
    grid->axes = axes.data;
    for (const Axis *axis = grid->axes; axis < grid->axes + axes.rows; axis++) {
        if (!(axis->step > 0 && axis->count >= 1 && axis->count < LONGEST_AXIS))
            return FAIL(context, MERCER_BAD_FILE, "the model's 'axes' are not those of a grid");
        grid->longest_axis = max_int64(grid->longest_axis, (int64_t)axis->count);
    }
    *map = (FeatureMap){count_points(grid->axes, axes.rows), grid, apply, NULL, "grid"};
    return MERCER_OK;
}

const FeatureMethod GRID_METHOD = {TAKES_DIM | TAKES_AXES, .approximate = true, is_gaussian, fit,
                                   open_grid};
