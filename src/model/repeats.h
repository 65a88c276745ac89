/* Rows that the kernel cannot tell apart are fitted as one, with their total weight and their
 * weighted mean target. That is the same problem, but smaller, and not singular at lambda = 0. */
#ifndef MERCER_MODEL_REPEATS_H
#define MERCER_MODEL_REPEATS_H

#include "base/groups.h"
#include "kernel/program.h"
#include "model/rows.h"

typedef struct Repeats {
    WeightedRows all, merged;
    Groups sets; /* of all the rows: one for each merged row */
} Repeats;

/* The columns that the program reads, of `width`, in rising order. */
mercer_status find_used_columns(mercer_context *context, Arena *arena, const Program *program,
                                int64_t width, Selection *columns);

/* Cuts x down to those columns, unless the kernel is precomputed. */
mercer_status repeats_columns(mercer_context *context, Arena *arena, const Program *program,
                              Matrix *x);

/* From `all` and any `sets`, makes all of `merged` but its x. */
mercer_status repeats_collapse(mercer_context *context, Arena *arena, Repeats *repeats);

/* Replaces `rows` by the first of each set that is equal in the program's columns. Leaves them
 * alone if none repeats, or if the kernel is precomputed. */
mercer_status repeats_merge(mercer_context *context, Arena *arena, const Program *program,
                            WeightedRows *rows, Repeats *repeats);

/* Hands each set's coefficient alpha, found in its first row, out to all its rows:
 *
 *     alpha_i = (w_i / W) alpha + w_i (y_i - mean y) / lambda.
 *
 * The second terms of a set sum to 0 and change no prediction but by their rounding. Where lambda
 * is so small that this would show, they are left out, and the model gets a note.
 * `diagonal` is that of the merged rows' K. `target_lambdas`, if not NULL, replaces `lambda`. */
mercer_status repeats_share(mercer_context *context, mercer_model *model, const Repeats *repeats,
                            const double *diagonal, double lambda, const double *target_lambdas,
                            Matrix coefficients);

#endif
