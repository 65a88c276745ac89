/* Whole spectra, and the solve that needs nothing of a symmetric matrix: neither full rank nor a
 * sign. */
#ifndef MERCER_SOLVE_SPECTRAL_H
#define MERCER_SOLVE_SPECTRAL_H

#include "solve/operator.h"

typedef struct Spectrum {
    int64_t dropped; /* directions in which the system was singular, to within rounding */
    double least, greatest;
} Spectrum;

typedef struct Decomposition {
    double *values; /* rising, on the host */
    Matrix vectors; /* one in each row, on the device */
    double noise;   /* a value this small is lost in rounding */
} Decomposition;

double spectral_bytes(int64_t size);

/* The rounding error in the eigenvalues of a matrix of this size and norm. */
double spectral_noise(int64_t size, double norm);

/* Of P K P, where P = I - u u' for a unit vector u, or P = I if u is NULL. */
mercer_status spectral_decompose(mercer_context *context, Arena *arena, const Operator *k,
                                 const double *u, bool with_vectors, Decomposition *d);

/* x = the least-squares solution of least norm of P (K + shift I) P x = b, where P = I - u u' for
 * a unit vector u that b is orthogonal to, or P = I if u is NULL. The spectrum is that of P K P. */
mercer_status spectral_solve(mercer_context *context, const Operator *k, double shift,
                             const double *u, Matrix b, Matrix x, Spectrum *spectrum);

#endif
