/* Moving chosen rows and columns between host matrices. */
#ifndef MERCER_BASE_SELECTION_H
#define MERCER_BASE_SELECTION_H

#include "base/matrix.h"

typedef struct Selection {
    const int64_t *indices; /* NULL for the first `count` */
    int64_t count;
} Selection;

static inline Selection select_all(int64_t count) {
    return (Selection){NULL, count};
}

static inline int64_t selected(Selection selection, int64_t k) {
    return selection.indices ? selection.indices[k] : k;
}

/* The chosen entries: a view of the source if both selections are ranges, and otherwise a copy.
 * It is sparse if the source is. */
mercer_status matrix_gather(mercer_context *context, Arena *arena, Matrix source, Selection rows,
                            Selection columns, Matrix *part);

/* Writes `part` to the chosen entries of `destination`. */
void matrix_scatter(Matrix part, Selection rows, Selection columns, Matrix destination);

#endif
