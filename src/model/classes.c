#include "model/classes.h"

#include <string.h>

/* The place of a label among the sorted ones, or where it would go. */
static int64_t find_label(const Classes *classes, double label) {
    int64_t low = 0;
    for (int64_t high = classes->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (classes->labels[middle] < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static mercer_status add_label(mercer_context *context, Classes *classes, double label) {
    int64_t place = find_label(classes, label);
    if (place < classes->count && classes->labels[place] == label)
        return MERCER_OK;
    if (classes->count == MERCER_MAX_CLASSES)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "y has over %d different values, the limit on classes: a continuous target "
                    "needs regression",
                    MERCER_MAX_CLASSES);
    memmove(classes->labels + place + 1, classes->labels + place,
            (size_t)(classes->count++ - place) * sizeof(double));
    classes->labels[place] = label;
    return MERCER_OK;
}

static mercer_status row_weights(mercer_context *context, const mercer_dataset *data,
                                 Matrix factors, double *weights) {
    for (int64_t i = 0; i < data->x.rows; i++)
        weights[i] = data->weights ? data->weights[i] : 1;
    if (factors.rows == 0)
        return MERCER_OK;
    TRY(matrix_check_input(context, "class_weights", &factors));
    TRY(matrix_check_output(context, "class_weights", &factors, factors.rows, 2));
    for (int64_t k = 0; k < factors.rows; k++) {
        double label = matrix_get(factors, k, 0), factor = matrix_get(factors, k, 1);
        if (factor < 0)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the weight of class %g is %g, but must be 0 or more", label, factor);
        for (int64_t i = 0; i < data->x.rows; i++)
            weights[i] *= matrix_get(data->y, i, 0) == label ? factor : 1;
    }
    return MERCER_OK;
}

static void balance(const Classes *classes) {
    double total = 0;
    for (int64_t k = 0; k < classes->starts[classes->count]; k++)
        total += classes->weights[k];
    for (int64_t c = 0; c < classes->count; c++) {
        double own = 0;
        for (int64_t k = classes->starts[c]; k < classes->starts[c + 1]; k++)
            own += classes->weights[k];
        for (int64_t k = classes->starts[c]; k < classes->starts[c + 1]; k++)
            classes->weights[k] *= total / (double)classes->count / own;
    }
}

mercer_status classes_find(mercer_context *context, Arena *arena, const mercer_dataset *data,
                           const mercer_svm_options *options, Classes *classes) {
    int64_t n = data->x.rows;
    bool classify = svm_classifies(options->type);
    double *weights;
    *classes = (Classes){0};
    ALLOCATE(context, arena, weights, n);
    ALLOCATE(context, arena, classes->labels, MERCER_MAX_CLASSES);
    TRY(row_weights(context, data, classify ? options->class_weights : (Matrix){0}, weights));
    for (int64_t i = 0; i < n; i++)
        if (weights[i] > 0)
            TRY(add_label(context, classes, classify ? matrix_get(data->y, i, 0) : 0));
    if (classify && classes->count < 2)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a classifier needs two classes or more, but the rows with weight have %" PRId64
                    " class%s",
                    classes->count, classes->count == 1 ? "" : "es");

    /* A counting sort. Each class's start moves along as it fills, to become the next one's. */
    ALLOCATE(context, arena, classes->starts, classes->count + 2);
    ALLOCATE(context, arena, classes->rows, n);
    ALLOCATE(context, arena, classes->targets, n);
    ALLOCATE(context, arena, classes->weights, n);
    for (int64_t i = 0; i < n; i++)
        if (weights[i] > 0)
            classes->starts[2 + (classify ? find_label(classes, matrix_get(data->y, i, 0)) : 0)]++;
    for (int64_t c = 0; c < classes->count; c++)
        classes->starts[c + 2] += classes->starts[c + 1];
    for (int64_t i = 0; i < n; i++) {
        if (weights[i] == 0)
            continue;
        double target = matrix_get(data->y, i, 0);
        int64_t k = classes->starts[1 + (classify ? find_label(classes, target) : 0)]++;
        classes->rows[k] = i;
        classes->targets[k] = target;
        classes->weights[k] = weights[i];
    }
    if (options->balanced)
        balance(classes);
    return MERCER_OK;
}

void pair_classes(const Classes *classes, int64_t pair, int64_t both[2]) {
    for (both[0] = 0; both[0] + 1 < classes->count && pair >= classes->count - 1 - both[0];
         both[0]++)
        pair -= classes->count - 1 - both[0];
    both[1] = both[0] + 1 + pair;
}

mercer_status pair_rows(mercer_context *context, Arena *arena, const Classes *classes, int64_t pair,
                        MachineRows *rows) {
    const int64_t *starts = classes->starts;
    *rows = (MachineRows){starts[1], classes->rows, classes->targets, classes->weights};
    if (classes->count == 1)
        return MERCER_OK;
    int64_t both[2];
    pair_classes(classes, pair, both);
    int64_t count = starts[both[0] + 1] - starts[both[0]] + starts[both[1] + 1] - starts[both[1]];
    int64_t *indices;
    double *targets, *weights;
    ALLOCATE(context, arena, indices, count);
    ALLOCATE(context, arena, targets, count);
    ALLOCATE(context, arena, weights, count);
    *rows = (MachineRows){count, indices, targets, weights};
    for (int side = 0; side < 2; side++) {
        for (int64_t k = starts[both[side]]; k < starts[both[side] + 1]; k++) {
            *indices++ = classes->rows[k];
            *targets++ = side ? 1 : -1;
            *weights++ = classes->weights[k];
        }
    }
    return MERCER_OK;
}
