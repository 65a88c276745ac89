/* From decision values to probabilities. */
#ifndef MERCER_MODEL_SVM_PROBABILITY_H
#define MERCER_MODEL_SVM_PROBABILITY_H

#include "model/svm/machine.h"

#include <math.h>

/* The positive class has the probability 1 / (1 + exp(-(slope f + offset))). */
typedef struct Sigmoid {
    double slope, offset;
} Sigmoid;

static inline double sigmoid_at(Sigmoid sigmoid, double decision) {
    return 1 / (1 + exp(-(sigmoid.slope * decision + sigmoid.offset)));
}

/* -log of the probability that has these log-odds. */
static inline double surprise(double log_odds) {
    return fmax(-log_odds, 0) + log1p(exp(-fabs(log_odds)));
}

/* Fits one to a two-class machine's held-out decisions. Its slope is never negative. `pair` chooses
 * the random folds. */
mercer_status sigmoid_calibrate(mercer_context *context, const SharedKernel *kernel,
                                const mercer_svm_options *options, MachineRows rows,
                                const Machine *machine, int64_t pair, Sigmoid *sigmoid);

/* The same from decisions that were held out already, or are NaN. *found is false if a class has
 * too few. Overwrites the NaNs. */
mercer_status sigmoid_from_held_out(mercer_context *context, Arena *arena, MachineRows rows,
                                    double *decisions, Sigmoid *sigmoid, bool *found);

/* The k classes' probabilities that agree best with each pair's, which are for its later class. The
 * scratch holds k (k + 1) numbers. */
void couple_pairs(const double *pairs, int64_t k, double *scratch, double *probabilities);

#endif
