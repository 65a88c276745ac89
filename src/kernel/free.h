/* The parameters that an expression leaves to be tuned, as a vector theta of their logarithms.
 *
 * Free are the values written with `~` or bounds, omitted scales, rq's omitted alpha, periodic's
 * omitted l, and on request an amplitude for each summand. Those that are written come in the order
 * of the text's terms, and within a term in the order l, period, alpha or gamma, coef0. */
#ifndef MERCER_KERNEL_FREE_H
#define MERCER_KERNEL_FREE_H

#include "kernel/gradient.h"
#include "kernel/kernel.h"

typedef enum Role {
    ROLE_LENGTH, /* in any spelling, and the gamma of chi2 and sigmoid */
    ROLE_PERIOD,
    ROLE_AMPLITUDE,
    ROLE_SHAPE
} Role;

enum {
    ALL_COLUMNS = -1
};

typedef struct FreeParameter {
    const char *kernel, *name; /* as in "rbf", "gamma" */
    Role role;
    int term; /* counts the terms and numbers, from the left */
    int64_t
        column; /* of the data, or ALL_COLUMNS if several share it; a shared period has its first */

    /* Logarithms, all finite. `natural` is the start that the data suggests, which is also `start`
     * unless one was written. */
    double start, natural, low, high;

    /* Adding stretch * log(c) to theta makes a length c times as long. 0 for other roles. */
    double stretch;

    double span; /* for a period, the logarithm of its columns' widest span */
} FreeParameter;

typedef struct FreeOptions {
    bool amplitudes; /* give one to each summand that has none */
    double variance; /* of the targets, which amplitudes start from; 0 stands for 1 */
} FreeOptions;

typedef struct FreeParameters {
    int64_t count;
    FreeParameter *items;
    struct Binding *binding;
} FreeParameters;

/* Everything lives in the arena, and refers to neither the kernel nor the data. The length of a
 * constant column is not free: it is infinite. */
mercer_status free_parameters_find(mercer_context *context, Arena *arena,
                                   const mercer_kernel *kernel, const KernelData *data,
                                   FreeOptions options, FreeParameters *parameters);

/* The resolved kernel at theta, owned by the arena. */
mercer_status free_parameters_kernel(mercer_context *context, Arena *arena,
                                     const FreeParameters *parameters, const double *theta,
                                     const mercer_kernel **resolved);

/* That kernel's program, without the cost of printing it. */
mercer_status free_parameters_program(mercer_context *context, Arena *arena,
                                      const FreeParameters *parameters, const double *theta,
                                      Program *program);

/* The chain rule, from the gradient of a program made above to `slopes`, with respect to theta. */
void free_parameters_slopes(const FreeParameters *parameters, const Program *program,
                            const ProgramGradient *gradient, double *slopes);

/* For each column, `rates` receives 1 / its shortest length, or 0 if it has none. It is
 * `irrelevant` if it is read, but only through lengths that are infinite or at their upper bounds.
 */
void free_parameters_relevance(const FreeParameters *parameters, const double *theta, double *rates,
                               bool *irrelevant);

/* The bound at which a length is longest. */
static inline double free_parameter_longest(const FreeParameter *item) {
    return item->stretch > 0 ? item->high : item->low;
}

/* Reads theta from a resolved kernel of the same shape, in which one length may stand for many. */
mercer_status free_parameters_read(mercer_context *context, const FreeParameters *parameters,
                                   const mercer_kernel *resolved, double *theta);

#endif
