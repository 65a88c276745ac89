/* Likely periods of targets along one column, which may be unevenly spaced. */
#ifndef MERCER_KERNEL_PERIODOGRAM_H
#define MERCER_KERNEL_PERIODOGRAM_H

#include "base/matrix.h"

enum {
    MAX_PERIODS = 8
};

typedef struct Periods {
    double low, high; /* the caller's: where to look */
    int count;
    double values[MAX_PERIODS]; /* the likeliest first */
} Periods;

/* The highest peaks of the periodogram of y less a cubic in x, and multiples of the first, which
 * may be an overtone. Finds none if x is nearly constant. Takes O(n log n) time. */
mercer_status periodogram_find(mercer_context *context, Matrix x, Matrix y, Periods *periods);

#endif
