/* The leading eigenpairs of the centred Gram matrix P K P, where P = I - 1 1' / n. */
#ifndef MERCER_GRAM_PRINCIPAL_H
#define MERCER_GRAM_PRINCIPAL_H

#include "solve/krylov.h"

typedef struct Principal {
    Eigenpairs pairs; /* with no passes if they came from a dense decomposition */
    double *means;    /* of the rows of K */
    double noise;     /* an eigenvalue this small is lost in rounding */
} Principal;

/* Finds `count` pairs, from 1 to n. They live in the arena. */
mercer_status principal_find(mercer_context *context, Arena *arena, const Program *program,
                             Matrix x, int64_t count, Principal *principal);

#endif
