/* The training rows that count: a row of weight 0 is a row removed. */
#ifndef MERCER_MODEL_ROWS_H
#define MERCER_MODEL_ROWS_H

#include "base/selection.h"

#include <mercer/model.h>

typedef struct WeightedRows {
    Selection kept;
    Matrix x, y;
    const double *weights; /* positive, or NULL */
} WeightedRows;

/* Takes the rows of x and of the data's targets that have weight, and with `square` also those
 * columns of x. Copies nothing if all have. */
mercer_status drop_weightless_rows(mercer_context *context, Arena *arena, Matrix x,
                                   const mercer_dataset *data, bool square, WeightedRows *rows);

#endif
