/* The training rows that have weight, sorted into classes. */
#ifndef MERCER_MODEL_CLASSES_H
#define MERCER_MODEL_CLASSES_H

#include "model/svm/machine.h"

typedef struct Classes {
    int64_t count;
    double *labels;  /* rising */
    int64_t *starts; /* count + 1 places in the arrays below */
    int64_t *rows;
    double *targets, *weights; /* the latter with the classes' own */
} Classes;

static inline bool svm_classifies(mercer_svm_type type) {
    return type == MERCER_C_SVC || type == MERCER_NU_SVC;
}

static inline bool svm_has_cost(mercer_svm_type type) {
    return type != MERCER_NU_SVC && type != MERCER_ONE_CLASS;
}

static inline int64_t pair_count(int64_t classes) {
    return classes < 2 ? 1 : classes * (classes - 1) / 2;
}

/* Of two different classes, in either order. */
static inline int64_t pair_index(int64_t classes, int64_t a, int64_t b) {
    int64_t first = min_int64(a, b);
    return first * (2 * classes - first - 1) / 2 + max_int64(a, b) - first - 1;
}

/* Where a vector of class `own` keeps its coefficient against class `other`. */
static inline int64_t coefficient_column(int64_t own, int64_t other) {
    return other > own ? other - 1 : other;
}

/* Unless the machine classifies, all rows make one class. */
mercer_status classes_find(mercer_context *context, Arena *arena, const mercer_dataset *data,
                           const mercer_svm_options *options, Classes *classes);

/* The two classes of a pair. */
void pair_classes(const Classes *classes, int64_t pair, int64_t both[2]);

/* The rows of a pair's machine: its earlier class, with targets of -1, and then its later. */
mercer_status pair_rows(mercer_context *context, Arena *arena, const Classes *classes, int64_t pair,
                        MachineRows *rows);

/* A table of the classes' rows has a column for each other class. This is its entry for row i of
 * the machine of these two classes. */
static inline double *pair_entry(const Classes *classes, const int64_t both[2], Matrix table,
                                 int64_t i) {
    int64_t earlier = classes->starts[both[0] + 1] - classes->starts[both[0]];
    int side = i >= earlier;
    return matrix_address(table, classes->starts[both[side]] + i - side * earlier,
                          coefficient_column(both[side], both[!side]));
}

#endif
