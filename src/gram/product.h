/* Products with K and blocks of K, for any number of rows and right-hand sides. */
#ifndef MERCER_GRAM_PRODUCT_H
#define MERCER_GRAM_PRODUCT_H

#include "backend/backend.h"

/* Rows that a program is ready to be evaluated against: the y of K(x, y). */
typedef struct Basis {
    const Backend *backend;
    const Program *program;
    const Points *points;
    Precision precision;
} Basis;

/* The basis refers to the program, and to y if the kernel is precomputed. */
mercer_status basis_prepare(mercer_context *context, Arena *arena, const Program *program, Matrix y,
                            Precision precision, Basis *basis);

/* All matrices are on the host, and a NULL x stands for the basis's own rows. */

/* out = K(x, y) */
mercer_status basis_gram(mercer_context *context, const Basis *basis, const Matrix *x, Matrix out);

/* out = K(x, y) v */
mercer_status basis_multiply(mercer_context *context, const Basis *basis, const Matrix *x, Matrix v,
                             Matrix out);

#endif
