/* Columns of text: which texts are the same level, and whether they are levels at all. */
#ifndef MERCER_MODEL_ENCODING_LEVELS_H
#define MERCER_MODEL_ENCODING_LEVELS_H

#include "base/matrix.h"

enum {
    MAX_LEVELS = 1000,
    UNSEEN_LEVEL = -1
};

/* One column of a caller's table. */
typedef struct GivenColumn {
    Matrix values;
    mercer_levels levels;
    const char *name; /* for messages */
} GivenColumn;

/* Finds the column's levels on the rows that have weight, sorted by words_compare_loosely. There
 * are none if it holds numbers, or if it is an identifier: text that hardly repeats. */
mercer_status levels_learn(mercer_context *context, Arena *arena, GivenColumn column,
                           const double *weights, mercer_levels *learned, bool *identifier);

/* Writes the column to `out`, which may be where it lies: as places among the learned levels, or
 * as numbers if there are none. */
mercer_status levels_translate(mercer_context *context, GivenColumn column, mercer_levels learned,
                               Matrix out);

#endif
