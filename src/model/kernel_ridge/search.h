/* The search for one kernel's lengths and lambda, by the least held-out error.
 *
 * On a small sample, one eigendecomposition for each length gives the best lambda there, and the
 * lengths are scanned widely. On each larger sample a few Cholesky factors then follow that minimum
 * as it moves. Lambda is a ratio of noise to signal, so it carries over to more rows unchanged. */
#ifndef MERCER_MODEL_KERNEL_RIDGE_SEARCH_H
#define MERCER_MODEL_KERNEL_RIDGE_SEARCH_H

#include "model/kernel_ridge/trials.h"

typedef struct RidgeSearch {
    const Population *population;
    Candidates candidates; /* without lambdas, the search lays out its own */
    bool scan;             /* whether the lengths may be far from the best */
    bool partly_tuned;     /* some free parameters stay at their starts */
    bool per_target;
    const double *target_lambdas; /* or NULL. Given ones, which are the candidates */
} RidgeSearch;

typedef struct RidgeChoice {
    const Trial *trials;    /* the last on the largest sample */
    Trial best;             /* with a lambda for each target, its errors are theirs */
    int64_t rows;           /* in that sample */
    double *target_lambdas; /* or NULL */
} RidgeChoice;

/* With nothing but given lambdas to choose from, all are tried on all rows. The choice lives in the
 * arena. Reports progress within the current span. */
mercer_status ridge_search(mercer_context *context, Arena *arena, RidgeSearch *search,
                           RidgeChoice *choice);

#endif
