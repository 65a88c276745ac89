/* Which rows validation holds out together. */
#ifndef MERCER_MODEL_FOLDS_H
#define MERCER_MODEL_FOLDS_H

#include "base/groups.h"

typedef struct Units {
    Groups groups;
    bool parted;    /* repeated rows lie in different groups */
    char note[200]; /* a sentence for the user, or empty */
} Units;

/* Equal rows of x stay together, and so do rows with one `given` label, unless that is NULL. If
 * that would make one group of several, as when each is measured at the same points, the given
 * groups stand as they are. */
mercer_status units_find(mercer_context *context, Arena *arena, Matrix x, const int64_t *given,
                         Units *units);

/* Shuffles the units by the context's seed, and cuts them into `count` folds, none empty, of about
 * equal numbers of rows. There must be that many units. */
mercer_status folds_deal(mercer_context *context, Arena *arena, const Groups *units, int64_t count,
                         Groups *folds);

/* The folds that `wanted` numbers, but each unit moves whole to the fold of one of its rows. */
mercer_status folds_follow(mercer_context *context, Arena *arena, Matrix x, const Groups *units,
                           const int64_t *wanted, Groups *folds);

/* Points *labels, unless it is NULL, at those of the chosen rows. */
mercer_status labels_gather(mercer_context *context, Arena *arena, Selection rows,
                            const int64_t **labels);

static inline mercer_status groups_of_labels(mercer_context *context, Arena *arena, int64_t rows,
                                             const int64_t *labels, Groups *groups) {
    return groups_find(context, arena, (Matrix){.rows = rows}, labels, groups);
}

#endif
