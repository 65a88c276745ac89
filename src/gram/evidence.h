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
} EvidenceProblem;

typedef struct Evidence {
    bool definite; /* if not, or if K overflows, nothing else is set */
    Likelihood likelihood;

    /* Only if the gradient was asked for. */
    ProgramGradient gradient;
    double *noise_gradient; /* with respect to each row's variance */
    double *precisions;     /* as in likelihood_differentiate */
} Evidence;

/* The results, all O(n), live in the arena. Reports progress within the current span. */
mercer_status evidence_evaluate(mercer_context *context, Arena *arena,
                                const EvidenceProblem *problem, bool with_gradient,
                                Evidence *evidence);

#endif
