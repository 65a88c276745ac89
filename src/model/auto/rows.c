/* The training rows in a standard form, so that neither their order nor pasting them twice changes
 * the fit. */
#include "base/copies.h"
#include "base/groups.h"
#include "base/sparse.h"
#include "model/auto/auto.h"

#include <stdlib.h>

typedef struct Row {
    const mercer_dataset *data;
    int64_t index;
    double weight;
} Row;

static int compare_entries(Matrix a, const Row *first, const Row *second) {
    return matrix_compare_rows(matrix_rows(a, first->index, 1), matrix_rows(a, second->index, 1));
}

static int compare_inputs(const Row *a, const Row *b) {
    return compare_entries(a->data->x, a, b);
}

static int compare_targets(const Row *a, const Row *b) {
    return compare_entries(a->data->y, a, b);
}

static int compare_rows(const void *first, const void *second) {
    const Row *a = first, *b = second;
    int order = compare_inputs(a, b);
    order = order ? order : compare_targets(a, b);
    return order ? order : (a->weight > b->weight) - (a->weight < b->weight);
}

/* How many rows, from the first on, compare equal. */
static int64_t run_length(const Row *rows, const Row *end,
                          int (*compare)(const Row *, const Row *)) {
    const Row *next = rows + 1;
    while (next < end && compare(rows, next) == 0)
        next++;
    return next - rows;
}

/* Moves what is kept of a set of equal inputs to `out`, and returns the end of that. Ties among
 * varied targets, as of rounded ones, are measurements of their own. */
static Row *merge_copies(const Row *set, const Row *end, Row *out) {
    int64_t copies = 0;
    for (const Row *tie = set; tie < end; tie += run_length(tie, end, compare_targets))
        copies = common_divisor(run_length(tie, end, compare_targets), copies);
    for (; set < end; set += copies) {
        Row merged = *set;
        for (int64_t k = 1; k < copies; k++)
            merged.weight += set[k].weight;
        *out++ = merged;
    }
    return out;
}

mercer_status auto_arrange_rows(mercer_context *context, Arena *arena, const mercer_dataset *data,
                                Selection *kept, mercer_dataset *arranged) {
    Selection originals;
    TRY(copies_find(context, arena, data->x, data->y, &originals));
    Row *rows, *end;
    ALLOCATE(context, arena, rows, data->x.rows);
    end = rows;
    for (int64_t i = 0; i < data->x.rows; i++)
        if (!data->weights || data->weights[i] > 0)
            *end++ = (Row){data, selected(originals, i), data->weights ? data->weights[i] : 1};
    qsort(rows, (size_t)(end - rows), sizeof *rows, compare_rows);
    Row *out = rows;
    for (Row *set = rows, *next; set < end; set = next) {
        next = set + run_length(set, end, compare_inputs);
        out = merge_copies(set, next, out);
    }

    /* Copies in different groups join those groups. */
    Groups groups = {0};
    if (data->groups) {
        Matrix x = data->x;
        TRY(copies_restore(context, arena, originals, &x));
        TRY(groups_find(context, arena, x, data->groups, &groups));
    }
    int64_t count = out - rows, *indices, *labels;
    double *weights;
    ALLOCATE(context, arena, indices, count);
    ALLOCATE(context, arena, labels, count);
    ALLOCATE(context, arena, weights, count);
    for (int64_t k = 0; k < count; k++) {
        indices[k] = rows[k].index;
        weights[k] = rows[k].weight;
        labels[k] = groups.labels ? groups.labels[indices[k]] : 0;
    }
    *kept = (Selection){indices, count};
    *arranged = *data;
    arranged->weights = weights;
    arranged->groups = data->groups ? labels : NULL;
    return matrix_gather(context, arena, data->y, *kept, select_all(data->y.columns), &arranged->y);
}

mercer_status auto_normalise_weights(mercer_context *context, Arena *arena, mercer_dataset *data,
                                     double *median) {
    int64_t count = data->y.rows;
    double *weights;
    ALLOCATE(context, arena, weights, count);
    for (int64_t i = 0; i < count; i++)
        weights[i] = data->weights[i];
    sort_numbers(weights, count);
    *median = weights[(count - 1) / 2];
    for (int64_t i = 0; i < count; i++)
        weights[i] = data->weights[i] / *median;
    data->weights = weights;
    return MERCER_OK;
}
