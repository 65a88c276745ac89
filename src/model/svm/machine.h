/* One machine, f(x) = intercept + sum_i coefficient_i k(x_i, x), on some of the training rows. */
#ifndef MERCER_MODEL_SVM_MACHINE_H
#define MERCER_MODEL_SVM_MACHINE_H

#include "gram/product.h"
#include "solve/qp/qp.h"

#include <mercer/svm.h>

/* The kernel on all training rows, which machines share, also across threads. */
typedef struct SharedKernel {
    Basis float64, float32;
    double entry_cost; /* in operations; 0 if it must stay on the calling thread */
} SharedKernel;

/* It refers to the program and to x. K is kept whole if it is costly and small enough, which
 * is a step of the current stage. */
mercer_status shared_kernel_prepare(mercer_context *context, Arena *arena, const Program *program,
                                    Matrix x, SharedKernel *kernel);

/* For run_tasks: the rough work of one machine on this many rows. */
static inline double machine_flops(const SharedKernel *kernel, int64_t rows) {
    return kernel->entry_cost > 0 ? (double)rows * ((double)rows * kernel->entry_cost / 4 + 1e4)
                                  : 0;
}

typedef struct MachineRows {
    int64_t count;
    const int64_t *rows;
    const double *targets; /* -1 or 1 for classes; not read for one class */
    const double *weights; /* positive */
} MachineRows;

typedef struct Machine {
    double *coefficients; /* for each of its rows */
    double intercept;
    QpReport report;
    int64_t support_count, bounded_count;
    bool converged;
    bool degenerate; /* a nu-SVC without a margin, whose decisions have no scale */
} Machine;

/* The coefficients live in the arena. `guess` may hold coefficients for the same rows, such as from
 * a neighbouring problem, to start a C-SVC or an epsilon-SVR from; they need not be feasible. */
mercer_status machine_fit(mercer_context *context, Arena *arena, const SharedKernel *kernel,
                          const mercer_svm_options *options, MachineRows rows, const double *guess,
                          Machine *machine);

/* The machine's decision values at `count` other training rows. */
mercer_status machine_decide(mercer_context *context, const SharedKernel *kernel, MachineRows own,
                             const Machine *machine, const int64_t *rows, int64_t count,
                             double *decisions);

/* Fits on the rows whose entry in `folds` is not `fold`, and writes the decisions of the others to
 * their places. `coefficients`, for all the rows, is a guess that the fit replaces. */
mercer_status machine_hold_out(mercer_context *context, const SharedKernel *kernel,
                               const mercer_svm_options *options, MachineRows rows,
                               const uint8_t *folds, int fold, double *coefficients,
                               double *decisions);

#endif
