/* Newton's method on a quadratic: theta += F F' gradient. Each step cuts the error by the factor's
 * own, so with gradients in twofold precision it ends at the exact answer for the data as given
 * (Bjorck 1987, the corrected semi-normal equations). */
#include "solve/least_squares/methods.h"

enum {
    MOST_STEPS = 12,
    CHEAP_PRODUCTS = 20000 /* a twofold pass over so few takes no longer than the call itself */
};

/* The moments give a residual sum of squares by cancellation, which leaves enough digits down to
 * this fraction of the terms. */
static const double RESOLVED_RESIDUAL = 1e-7;

typedef struct Gradient {
    Matrix theta, low;
    Twofold *sums;
} Gradient;

static mercer_status add_gradient(mercer_context *context, const Rows *chunk, int64_t first,
                                  void *user) {
    (void)first;
    const Gradient *gradient = user;
    return rows_add_gradient(context, chunk, gradient->theta, gradient->low, gradient->sums);
}

static mercer_status newton_step(mercer_context *context, Arena *arena, const Estimate *estimate,
                                 Matrix gradient, Matrix *step) {
    Matrix along;
    TRY(product(context, arena, gradient, estimate->factor, &along));
    for (int64_t i = 0; i < along.rows * along.columns; i++)
        entries(along)[i] *= entries(estimate->shrinkage)[i];
    return product(context, arena, along, matrix_transposed(estimate->factor), step);
}

/* Half the objective's slope downhill, from a pass that also sets the residual squares. */
static mercer_status measure(mercer_context *context, Arena *arena, const Summary *summary,
                             Gradient gradient, Estimate *estimate, Matrix *slope) {
    int64_t targets = gradient.theta.rows, size = gradient.theta.columns;
    ALLOCATE(context, arena, gradient.sums, targets * (size + 1));
    TRY(design_pass(context, "refining", &summary->problem->design, summary->rows, add_gradient,
                    &gradient));
    TRY(zeros(context, arena, targets, size, slope));
    for (int64_t j = 0; j < targets; j++) {
        const Twofold *sums = gradient.sums + j * (size + 1);
        TargetFit *fit = &estimate->targets[j];
        for (int64_t k = 0; k < size; k++) {
            Twofold w = {*entry(gradient.theta, j, k),
                         gradient.low.data ? *entry(gradient.low, j, k) : 0};
            Twofold penalty = twofold_multiply((Twofold){k > 0 ? -fit->lambda : 0, 0}, w);
            *entry(*slope, j, k) = twofold_round(twofold_add(sums[k], penalty));
        }
        fit->residual_squares = twofold_round(sums[size]);
    }
    return MERCER_OK;
}

/* The squared size of target j's row of v, with each entry weighed by its column's norm. */
static double weighed_squares(const Summary *summary, const TargetFit *fit, Matrix v, int64_t j) {
    double sum = 0;
    for (int64_t k = 0; k < v.columns; k++)
        sum += (*entry(summary->gram, k, k) + (k ? fit->lambda : 0)) * pow(*entry(v, j, k), 2);
    return sum;
}

/* Sets the residual squares from the moments, and returns whether they can all be trusted. */
static bool resolve_residuals(const Summary *summary, Matrix theta, Estimate *estimate) {
    bool resolved = true;
    for (int64_t j = 0; j < theta.rows; j++) {
        TargetFit *fit = &estimate->targets[j];
        double total = *entry(summary->squares, j, 0);
        double left = total - fit->lambda * sum_of_squares(later_columns(matrix_rows(theta, j, 1)));
        for (int64_t k = 0; k < theta.columns; k++)
            left -= *entry(theta, j, k) * *entry(summary->cross, j, k);
        fit->residual_squares = left;
        resolved &= left >= RESOLVED_RESIDUAL * (total + weighed_squares(summary, fit, theta, j));
    }
    return resolved;
}

/* Returns the step's relative size. */
static double take_step(const Summary *summary, const Estimate *estimate, Iterate iterate,
                        Matrix step) {
    Matrix theta = iterate.theta;
    double largest = 0;
    for (int64_t j = 0; j < theta.rows; j++) {
        const TargetFit *fit = &estimate->targets[j];
        double whole = weighed_squares(summary, fit, theta, j) + *entry(summary->squares, j, 0);
        if (whole > 0)
            largest = fmax(largest, sqrt(weighed_squares(summary, fit, step, j) / whole));
    }
    for (int64_t i = 0; i < theta.rows * theta.columns; i++) {
        Twofold sum =
            exact_sum(entries(theta)[i], entries(iterate.remainder)[i] + entries(step)[i]);
        entries(theta)[i] = sum.high;
        entries(iterate.remainder)[i] = sum.low;
    }
    return largest;
}

static bool shares_one_lambda(const Estimate *estimate, int64_t targets) {
    for (int64_t j = 1; j < targets; j++)
        if (estimate->targets[j].lambda != estimate->targets[0].lambda)
            return false;
    return true;
}

mercer_status refine(mercer_context *context, Arena *arena, const Summary *summary,
                     Estimate *estimate, Iterate *iterate) {
    int64_t targets = summary->cross.rows, size = summary->cross.columns;
    TRY(newton_step(context, arena, estimate, summary->cross, &iterate->theta));
    TRY(zeros(context, arena, targets, size, &iterate->remainder));
    double condition = pow(estimate->condition, 2);
    bool twofold = condition > REFINABLE_CONDITION ||
                   (double)summary->rows.x.rows * (double)(size * targets) <= CHEAP_PRODUCTS;
    if (!twofold && condition <= HARMLESS_CONDITION && !estimate->deficient &&
        shares_one_lambda(estimate, targets) &&
        resolve_residuals(summary, iterate->theta, estimate))
        return MERCER_OK;

    double last = 1, contraction = fmin(1, 16 * DBL_EPSILON * condition);
    for (bool done = false; !done;) {
        Matrix slope, step;
        Gradient gradient = {iterate->theta, twofold ? iterate->remainder : (Matrix){0}, NULL};
        TRY(measure(context, arena, summary, gradient, estimate, &slope));
        TRY(newton_step(context, arena, estimate, slope, &step));
        double change = take_step(summary, estimate, *iterate, step);
        estimate->error = change * fmin(1, fmax(contraction, change / last));
        /* The intercept may be far smaller than the terms it is the difference of. */
        double goal = twofold ? DBL_EPSILON / 1e4 : 16 * DBL_EPSILON;
        done = ++estimate->steps == MOST_STEPS || estimate->error <= goal ||
               (estimate->steps > 2 && !(change < last / 2));
        last = change;
    }
    return MERCER_OK;
}

mercer_status estimate_from_iterate(mercer_context *context, Arena *arena, const Rows *rows,
                                    const double *offsets, Iterate iterate, Estimate *estimate) {
    int64_t width = iterate.theta.columns - 1;
    ALLOCATE(context, arena, estimate->centre, width);
    for (int64_t k = 0; k < width; k++)
        estimate->centre[k] = rows->x_centre[k] + offsets[k];
    TRY(matrix_duplicate(context, arena, matrix_transposed(iterate.theta), &estimate->theta));
    for (int64_t j = 0; j < iterate.theta.rows; j++) {
        const double *high = entry(iterate.theta, j, 0), *low = entry(iterate.remainder, j, 0);
        Twofold at_origin =
            twofold_add((Twofold){high[0], low[0]}, (Twofold){rows->y_centre[j], 0});
        Twofold at_centre = at_origin;
        for (int64_t k = 0; rows->intercept && k < width; k++) {
            Twofold w = {high[k + 1], low[k + 1]};
            Twofold move = exact_sum(estimate->centre[k], -rows->x_centre[k]);
            at_origin =
                twofold_add(at_origin, twofold_multiply((Twofold){-rows->x_centre[k], 0}, w));
            at_centre = twofold_add(at_centre, twofold_multiply(move, w));
        }
        estimate->targets[j].intercept = twofold_round(at_origin);
        *entry(estimate->theta, 0, j) = twofold_round(at_centre);
    }
    return MERCER_OK;
}

mercer_status estimate_from_centred(mercer_context *context, Arena *arena, const Summary *summary,
                                    const Centred *centred, Matrix theta, Estimate *estimate) {
    Iterate iterate = {.theta = theta};
    int64_t width = theta.columns - 1;
    TRY(zeros(context, arena, theta.rows, theta.columns, &iterate.remainder));
    for (int64_t j = 0; j < theta.rows; j++) {
        *entry(theta, j, 0) = centred->offsets[width + j];
        for (int64_t k = 0; k < width; k++)
            *entry(theta, j, 0) -= centred->offsets[k] * *entry(theta, j, k + 1);
    }
    return estimate_from_iterate(context, arena, &summary->rows, centred->offsets, iterate,
                                 estimate);
}
