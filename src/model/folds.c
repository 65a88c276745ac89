#include "model/folds.h"

#include "base/random.h"
#include "base/sparse.h"

#include <stdio.h>
#include <stdlib.h>

mercer_status units_find(mercer_context *context, Arena *arena, Matrix x, const int64_t *given,
                         Units *units) {
    *units = (Units){0};
    TRY(groups_find(context, arena, x, given, &units->groups));
    if (!given || units->groups.repeats == 0)
        return MERCER_OK;
    Groups alone;
    TRY(groups_of_labels(context, arena, x.rows, given, &alone));
    if (units->groups.count == alone.count)
        return MERCER_OK;
    if (units->groups.count > 1) {
        (void)snprintf(units->note, sizeof units->note,
                       "Groups that share a repeated row are held out together, which makes "
                       "%" PRId64 " of the %" PRId64 ".",
                       units->groups.count, alone.count);
        return MERCER_OK;
    }
    alone.repeats = units->groups.repeats;
    *units = (Units){alone, true,
                     "Repeated rows link all the groups, so each group is held out as "
                     "given, while the same inputs in other groups stay in the fit."};
    return MERCER_OK;
}

static int64_t row_count(const Groups *groups) {
    return groups->starts[groups->count];
}

static void label_unit(const Groups *units, int64_t unit, int64_t label, int64_t *labels) {
    Selection rows = group_rows(units, unit);
    for (int64_t k = 0; k < rows.count; k++)
        labels[selected(rows, k)] = label;
}

mercer_status folds_deal(mercer_context *context, Arena *arena, const Groups *units, int64_t count,
                         Groups *folds) {
    int64_t rows = row_count(units), *labels, *order;
    ALLOCATE(context, arena, labels, rows);
    Random random = random_stream(context, RANDOM_FOLDS, 0);
    TRY(random_subset(context, arena, &random, units->count, units->count, &order));
    for (int64_t k = 0, fold = 0, dealt = 0; k < units->count; k++) {
        label_unit(units, order[k], fold, labels);
        dealt += group_rows(units, order[k]).count;
        bool full = (double)dealt * (double)count >= (double)(fold + 1) * (double)rows;
        fold += full || units->count - k == count - fold;
    }
    return groups_of_labels(context, arena, rows, labels, folds);
}

typedef struct Ranked {
    Matrix row; /* a unit's first */
    int64_t unit;
} Ranked;

static int compare_rows(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    int order = matrix_compare_rows(a->row, b->row);
    return order ? order : (a->unit > b->unit) - (a->unit < b->unit);
}

/* The folds take turns to have first claim on a unit, or a repeated design would all go to one.
 * Units come in the order of their inputs, so that a weight of 2 is still a repeated row. */
mercer_status folds_follow(mercer_context *context, Arena *arena, Matrix x, const Groups *units,
                           const int64_t *wanted, Groups *folds) {
    int64_t *labels, count = 1;
    Ranked *ranked;
    ALLOCATE(context, arena, labels, x.rows);
    ALLOCATE(context, arena, ranked, units->count);
    for (int64_t i = 0; i < x.rows; i++) {
        if (wanted[i] < 0 || wanted[i] >= INT32_MAX)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "a row is in fold %" PRId64 ", but folds are numbered from 0", wanted[i]);
        count = max_int64(count, wanted[i] + 1);
    }
    for (int64_t unit = 0; unit < units->count; unit++)
        ranked[unit] = (Ranked){matrix_rows(x, selected(group_rows(units, unit), 0), 1), unit};
    qsort(ranked, (size_t)units->count, sizeof *ranked, compare_rows);
    for (int64_t rank = 0; rank < units->count; rank++) {
        Selection rows = group_rows(units, ranked[rank].unit);
        int64_t turn = rank % count, wait = count;
        for (int64_t k = 0; k < rows.count; k++)
            wait = min_int64(wait, (wanted[selected(rows, k)] + count - turn) % count);
        label_unit(units, ranked[rank].unit, (turn + wait) % count, labels);
    }
    return groups_of_labels(context, arena, x.rows, labels, folds);
}

mercer_status labels_gather(mercer_context *context, Arena *arena, Selection rows,
                            const int64_t **labels) {
    if (!*labels || !rows.indices)
        return MERCER_OK;
    int64_t *chosen;
    ALLOCATE(context, arena, chosen, rows.count);
    for (int64_t k = 0; k < rows.count; k++)
        chosen[k] = (*labels)[selected(rows, k)];
    *labels = chosen;
    return MERCER_OK;
}
