/* The steps of the automatic fit. */
#ifndef MERCER_MODEL_AUTO_AUTO_H
#define MERCER_MODEL_AUTO_AUTO_H

#include "model/auto/shapes.h"
#include "model/gp/gp.h"

#include <mercer/auto.h>

/* rows.c */

/* The rows that have weight, in an order that does not depend on the given one. A set of equal
 * inputs that is several copies of a smaller set becomes that one, with their weight. `kept` says
 * which rows of the data those of *arranged are; its x is not set. */
mercer_status auto_arrange_rows(mercer_context *context, Arena *arena, const mercer_dataset *data,
                                Selection *kept, mercer_dataset *arranged);

/* Divides the data's weights by their median. */
mercer_status auto_normalise_weights(mercer_context *context, Arena *arena, mercer_dataset *data,
                                     double *median);

/* columns.c */

/* As in a Feature. */
typedef struct Transform {
    double centre, scale;
} Transform;

typedef struct Forms {
    Transform plain;    /* none, unless there are wild values to draw in */
    Transform unskewed; /* none, unless the column is skewed */
} Forms;

/* The features as the search sees them: transformed, centred and divided by their units. */
typedef struct Columns {
    Encoding *map;
    Matrix table, x;
    mercer_scaling scaling;
    Forms *forms;
    double *units;
} Columns;

/* Starts every feature in its plain form. With MERCER_SCALE_AUTO this also sets, in the map, what
 * fills a gap and what is wild. */
mercer_status auto_columns_begin(mercer_context *context, Arena *arena, Encoding *map, Matrix table,
                                 mercer_scaling scaling, Columns *columns);

/* Puts feature k in one of its forms, in the map and in x. */
void auto_columns_set(const Columns *columns, int64_t k, bool unskewed);

/* Notes the targets that are wild in the same sense. They stay in the fit. */
mercer_status auto_note_wild_targets(mercer_context *context, Arena *arena, Matrix y,
                                     const char *const *names, State *state);

/* identifiers.c */

/* Marks the map's columns that never repeat, are irrelevant as features, and are all that tells
 * some rows of the encoded data apart, targets included. NULL if there are none. */
mercer_status auto_find_identifiers(mercer_context *context, Arena *arena, const Encoding *map,
                                    const mercer_dataset *data, const bool *irrelevant,
                                    const bool **identifiers);

/* search.c */

typedef struct Choice {
    Tuning tuning;  /* on the columns' x */
    double freedom; /* the parameters tuned, with those switched off counted as half */
    Shape shape;
    double *losses; /* NULL, or for each target its error over that alone; 0 unless notable */
} Choice;

/* Chooses the kernel, and leaves the columns in the forms that go with it. `problem` lacks only its
 * kernel and its x. `family` and `rows` may be 0, which leaves them open. */
mercer_status auto_search(mercer_context *context, Arena *arena, const Columns *columns,
                          TuningProblem problem, Family family, int64_t rows, Choice *choice);

/* targets.c */

/* Sets the losses of a choice that auto_search made for several targets. */
mercer_status auto_compare_targets(mercer_context *context, Arena *arena, const Columns *columns,
                                   TuningProblem problem, Choice *choice);

/* Names each target that would do notably better alone. */
mercer_status auto_note_losses(mercer_context *context, const Choice *choice,
                               const mercer_dataset *data, State *state);

/* validation.c */

/* Holds rows of the data out of a model that has its posterior, and reports how they were
 * predicted. To calibrate, it scales the error bars; `freedom` counts the parameters tuned. */
mercer_status auto_validate(mercer_context *context, mercer_model *model,
                            const mercer_dataset *data, bool calibrate, double freedom);

#endif
