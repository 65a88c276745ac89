/* The arithmetic of a repair: see include/mercer/repair.h. All matrices are on the host. */
#ifndef MERCER_GRAM_REPAIR_H
#define MERCER_GRAM_REPAIR_H

#include "solve/spectral.h"

#include <mercer/repair.h>

typedef struct Repair {
    mercer_repair_method method;
    Operator k;
    Decomposition spectrum; /* without values if K is valid */
    int64_t negative;       /* the values below 0 by more than rounding */
    double shift, distance, relative_distance;
} Repair;

/* k is finite, symmetric and not empty. The repair lives in the arena, and refers to k. */
mercer_status repair_plan(mercer_context *context, Arena *arena, Matrix k,
                          mercer_repair_method method, Repair *repair);

/* out = the repaired matrix. This spoils the eigenvectors. */
mercer_status repair_matrix(mercer_context *context, Arena *arena, Repair *repair, Matrix out);

/* out = rows, with their parts along the negative eigenvectors removed or reversed. Those are the
 * rows of `directions`, which is on the device. */
mercer_status repair_rows(mercer_context *context, mercer_repair_method method, Matrix directions,
                          Matrix rows, Matrix out);

#endif
