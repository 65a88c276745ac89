/* Rows that went through float32, or through print, and came back beside their originals. */
#ifndef MERCER_BASE_COPIES_H
#define MERCER_BASE_COPIES_H

#include "base/selection.h"

/* For each row, the one that stands for it and for its rounded copies; `indices` is NULL if there
 * are none. Two rows are such copies if in every column of x and y they are equal, or one is the
 * other rounded to float32 or to 6 to 8 digits, and if some such difference is far finer than its
 * column's spacing. Whole numbers in x are taken as exact. Takes O(nd + n log n) time, and a sort
 * of each column in which a rounding is seen. */
mercer_status copies_find(mercer_context *context, Arena *arena, Matrix x, Matrix y,
                          Selection *originals);

/* Puts each row's original in its place, in a new matrix if that changes anything. */
mercer_status copies_restore(mercer_context *context, Arena *arena, Selection originals, Matrix *m);

#endif
