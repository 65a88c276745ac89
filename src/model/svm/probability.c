#include "model/svm/probability.h"

#include "base/random.h"
#include "solve/columns.h"

#include <string.h>

enum {
    FOLDS = 5
};

typedef struct Calibration {
    MachineRows rows;
    const double *decisions;
    double wanted[2]; /* Platt's targets for each class, a little short of 0 and 1 */
} Calibration;

/* The cross-entropy; and Newton's step, from its gradient and Hessian in slope and offset. */
static double cross_entropy(const Calibration *c, Sigmoid sigmoid, Sigmoid *step) {
    double loss = 0, g[2] = {0}, h[3] = {1e-12, 0, 1e-12};
    for (int64_t i = 0; i < c->rows.count; i++) {
        double f = c->decisions[i];
        double z = sigmoid.slope * f + sigmoid.offset;
        double wanted = c->wanted[c->rows.targets[i] > 0];
        double weight = c->rows.weights[i];
        double p = sigmoid_at(sigmoid, f);
        loss += weight * (surprise(-z) - wanted * z);
        g[0] += weight * (p - wanted) * f;
        g[1] += weight * (p - wanted);
        h[0] += weight * p * (1 - p) * f * f;
        h[1] += weight * p * (1 - p) * f;
        h[2] += weight * p * (1 - p);
    }
    double determinant = h[0] * h[2] - h[1] * h[1];
    *step = (Sigmoid){(h[1] * g[1] - h[2] * g[0]) / determinant,
                      (h[1] * g[0] - h[0] * g[1]) / determinant};
    return loss;
}

/* Newton's method with step halving (Lin, Lin and Weng 2007). */
static Sigmoid fit_sigmoid(MachineRows rows, const double *decisions) {
    double totals[2] = {0};
    for (int64_t i = 0; i < rows.count; i++)
        totals[rows.targets[i] > 0] += rows.weights[i];
    Calibration c = {rows, decisions, {1 / (totals[0] + 2), (totals[1] + 1) / (totals[1] + 2)}};
    Sigmoid prior = {0, log((totals[1] + 1) / (totals[0] + 1))};
    Sigmoid best = prior, step, next_step;
    double loss = cross_entropy(&c, best, &step);
    for (int trial = 0; trial < 100 && fabs(step.slope) + fabs(step.offset) > 1e-7; trial++) {
        Sigmoid next = {best.slope + step.slope, best.offset + step.offset};
        double next_loss = cross_entropy(&c, next, &next_step);
        bool better = next_loss < loss;
        best = better ? next : best;
        loss = better ? next_loss : loss;
        step = better ? next_step : (Sigmoid){step.slope / 2, step.offset / 2};
    }
    return best.slope > 0 ? best : prior;
}

static mercer_status calibrate(mercer_context *context, Arena *arena, const SharedKernel *kernel,
                               const mercer_svm_options *options, MachineRows rows,
                               const Machine *machine, int64_t pair, Sigmoid *sigmoid) {
    double *decisions, *start;
    uint8_t *folds;
    int64_t *order;
    ALLOCATE(context, arena, decisions, rows.count);
    ALLOCATE(context, arena, start, rows.count);
    ALLOCATE(context, arena, folds, rows.count);
    Random random = random_stream(context, RANDOM_FOLDS, pair);
    TRY(random_subset(context, arena, &random, rows.count, rows.count, &order));
    int64_t dealt[2] = {0};
    for (int64_t k = 0; k < rows.count; k++)
        folds[order[k]] = (uint8_t)(dealt[rows.targets[order[k]] > 0]++ % FOLDS);

    /* Holding a row out of a tiny class tips the machine against it, and would reverse the slope.
     */
    bool held_out = min_int64(dealt[0], dealt[1]) >= FOLDS;
    for (int fold = 0; held_out && fold < FOLDS; fold++) {
        memcpy(start, machine->coefficients, (size_t)rows.count * sizeof *start);
        mercer_status status =
            machine_hold_out(context, kernel, options, rows, folds, fold, start, decisions);
        held_out = status != MERCER_INVALID_ARGUMENT; /* a nu that only the whole set allows */
        if (held_out)
            TRY(status);
    }
    if (!held_out)
        TRY(machine_decide(context, kernel, rows, machine, rows.rows, rows.count, decisions));
    *sigmoid = fit_sigmoid(rows, decisions);
    return MERCER_OK;
}

mercer_status sigmoid_calibrate(mercer_context *context, const SharedKernel *kernel,
                                const mercer_svm_options *options, MachineRows rows,
                                const Machine *machine, int64_t pair, Sigmoid *sigmoid) {
    Arena arena = {0};
    return arena_finish(&arena,
                        calibrate(context, &arena, kernel, options, rows, machine, pair, sigmoid));
}

mercer_status sigmoid_from_held_out(mercer_context *context, Arena *arena, MachineRows rows,
                                    double *decisions, Sigmoid *sigmoid, bool *found) {
    double *weights;
    int64_t counts[2] = {0};
    ALLOCATE(context, arena, weights, rows.count);
    for (int64_t i = 0; i < rows.count; i++) {
        bool held = !isnan(decisions[i]);
        counts[rows.targets[i] > 0] += held;
        weights[i] = held ? rows.weights[i] : 0;
        decisions[i] = held ? decisions[i] : 0;
    }
    rows.weights = weights;
    *found = min_int64(counts[0], counts[1]) >= FOLDS;
    if (*found)
        *sigmoid = fit_sigmoid(rows, decisions);
    return MERCER_OK;
}

/* The second method of Wu, Lin and Weng (2004): minimises p' Q p for sum(p) = 1, one coordinate at
 * a time. The floor and the stopping rule are LIBSVM's, so that its models give its numbers. */
void couple_pairs(const double *pairs, int64_t k, double *scratch, double *probabilities) {
    const double least = 1e-7;
    double *p = probabilities, *q = scratch, *qp = scratch + k * k;
    if (k == 2) {
        p[1] = fmin(fmax(*pairs, least), 1 - least);
        p[0] = 1 - p[1];
        return;
    }
    memset(q, 0, (size_t)(k * k) * sizeof(double));
    for (int64_t i = 0; i < k; i++) {
        p[i] = 1 / (double)k;
        for (int64_t j = i + 1; j < k; j++) {
            double later = fmin(fmax(*pairs++, least), 1 - least);
            q[i * k + i] += later * later;
            q[j * k + j] += (1 - later) * (1 - later);
            q[i * k + j] = q[j * k + i] = -later * (1 - later);
        }
    }
    for (int64_t sweep = 0; sweep < max_int64(100, k); sweep++) {
        for (int64_t i = 0; i < k; i++)
            qp[i] = array_dot(q + i * k, p, k);
        double level = array_dot(p, qp, k);
        double worst = 0;
        for (int64_t i = 0; i < k; i++)
            worst = fabs(qp[i] - level) > worst ? fabs(qp[i] - level) : worst;
        if (worst < 0.005 / (double)k)
            return;
        for (int64_t i = 0; i < k; i++) {
            double step = (level - qp[i]) / q[i * k + i];
            double shrink = 1 / (1 + step);
            level = (level + step * (step * q[i * k + i] + 2 * qp[i])) * shrink * shrink;
            p[i] += step;
            for (int64_t j = 0; j < k; j++) {
                qp[j] = (qp[j] + step * q[i * k + j]) * shrink;
                p[j] *= shrink;
            }
        }
    }
}
