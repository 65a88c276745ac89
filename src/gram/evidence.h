/* A Gaussian process's log evidence and its whole gradient: n^3 flops and half an n x n matrix,
 * however many parameters there are. likelihood.h has the formula, with A = K + diag(noise). */
#ifndef MERCER_GRAM_EVIDENCE_H
#define MERCER_GRAM_EVIDENCE_H

#include "kernel/gradient.h"
#include "solve/likelihood.h"

typedef struct EvidenceProblem {
    const Program *program;
    Matrix x, y;
    const double *noise; /* each row's variance */
    Matrix trend;        /* n x q; q may be 0 */

    /* Optional: the same problem with one parameter after another changed a little. Only their
     * programs and noise are read. */
    const struct EvidenceProblem *nudged;
    int64_t nudge_count;
} EvidenceProblem;

typedef struct Evidence {
    bool definite; /* if not, or if K overflows, nothing else is set */
    Likelihood likelihood;

    /* Only if the gradient was asked for. */
    ProgramGradient gradient;
    double *noise_gradient; /* with respect to each row's variance */
    double *precisions;     /* as in likelihood_differentiate */
    double rounding;        /* about the error that rounding A leaves in the log evidence */

    /* The average information (Gilmour, Thompson and Cullis 1995), per nudge squared: entry (k, l)
     * is alpha' D_k P D_l alpha / 2, where nudge k adds D_k to A. It is positive semi-definite, and
     * near minus the Hessian if the model fits. Each nudge costs one product with K. */
    Matrix information;
} Evidence;

/* The results, all O(n), live in the arena. Reports progress within the current span. */
mercer_status evidence_evaluate(mercer_context *context, Arena *arena,
                                const EvidenceProblem *problem, bool with_gradient,
                                Evidence *evidence);

#endif
