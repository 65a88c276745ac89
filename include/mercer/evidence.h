/* The evidence of a zero-mean Gaussian process, for callers with a model or an optimiser of their
 * own. The problem is taken to the letter: no amplitudes are added, and every row counts.
 *
 * theta holds the logarithms of the kernel's free parameters, term by term from the left and within
 * a term in the order l, period, alpha or gamma, coef0; and last that of a free noise. */
#ifndef MERCER_EVIDENCE_H
#define MERCER_EVIDENCE_H

#include <mercer/kernel.h>

/* Row i has the noise variance row_noise[i] + free_noise. Fields left zero are optional. */
typedef struct mercer_evidence_problem {
    const mercer_kernel *kernel;
    mercer_matrix x, y;                 /* n x d and n x t; the targets share the kernel */
    const double *row_noise;            /* n values, none negative */
    double free_noise;                  /* the start of a free noise variance; 0 for none */
    double least_noise, greatest_noise; /* its bounds; by default from the data */
    int64_t parameter_count;            /* the length of theta, which must match */
} mercer_evidence_problem;

/* The log evidence at the starting values, summed over the targets, and unless `gradient` is NULL
 * its gradient with respect to theta. They are -infinity and 0 if the covariance is not positive
 * definite. Takes n^3 flops (a third without the gradient) and 4n^2 bytes. */
MERCER_API mercer_status mercer_evidence_evaluate(mercer_context *context,
                                                  const mercer_evidence_problem *problem,
                                                  double *log_evidence, double *gradient);

/* Writes the theta of the greatest evidence found from the written starts, from those that the data
 * suggests, and from `restarts` random ones, which follow the context's seed. */
MERCER_API mercer_status mercer_evidence_maximise(mercer_context *context,
                                                  const mercer_evidence_problem *problem,
                                                  int restarts, double *theta, double *log_evidence,
                                                  bool *converged);

/* For a kernel that only the caller can differentiate. The problem's x is the n x n Gram matrix,
 * and of its other fields only y and row_noise are read. Unless it is NULL, out (n x n) = the
 * derivative of the log evidence with respect to each entry of that matrix. */
MERCER_API mercer_status mercer_evidence_of_gram(mercer_context *context,
                                                 const mercer_evidence_problem *problem,
                                                 double *log_evidence, const mercer_matrix *out);

#endif
