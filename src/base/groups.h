/* Rows that belong together. Validation must hold them out as one, or a row's twin gives it away.
 */
#ifndef MERCER_BASE_GROUPS_H
#define MERCER_BASE_GROUPS_H

#include "base/selection.h"

/* A partition of rows. Groups are numbered in the order of their first rows. */
typedef struct Groups {
    int64_t count;
    int64_t repeats;        /* rows that equal an earlier one */
    const int64_t *labels;  /* each row's group */
    const int64_t *members; /* the rows, group by group, rising within each */
    const int64_t *starts;  /* count + 1 places in `members` */
} Groups;

static inline Selection group_rows(const Groups *groups, int64_t group) {
    int64_t start = groups->starts[group];
    return (Selection){groups->members + start, groups->starts[group + 1] - start};
}

/* The finest partition that keeps equal rows of x together (-0 equals 0, and NaN NaN), and also
 * rows with the same `given` label, unless that is NULL. If x has no columns, only the labels
 * count. Takes O(nd) expected time. */
mercer_status groups_find(mercer_context *context, Arena *arena, Matrix x, const int64_t *given,
                          Groups *groups);

#endif
