/* The weights of a model that has them, as a part of its report. */
#include "report.h"
#include "terminal.h"

#include <string.h>

enum {
    ROWS_AFTER_FIT = 20
};

static const char *const HEADINGS[] = {"weight", "std_error", "lower95", "upper95", NULL};

/* A row for the intercept and then one for each feature. */
typedef struct Weights {
    mercer_matrix intercepts, weights, errors, lower, upper;
    const char *names; /* one after another */
} Weights;

static bool find_array(Job *job, const char *name, mercer_matrix *array) {
    return mercer_model_array(job->context, job->model, name, array) == MERCER_OK;
}

static json_t *cell(mercer_matrix array, int64_t row, int64_t target) {
    return array.data ? json_real(((const double *)array.data)[row * array.columns + target])
                      : NULL;
}

static void list_target(Job *job, const Weights *w, int64_t target, size_t limit, json_t *list) {
    const char *const *targets = mercer_model_target_names(job->model);
    const char *label = w->weights.columns == 1 ? NULL
                        : targets               ? targets[target]
                                                : format_text(job, "%" PRId64, target);
    const char *name = w->names;
    for (int64_t i = 0; i <= w->weights.rows && json_array_size(list) < limit; i++) {
        json_t *row =
            json_pack("{s:s*, s:s, s:o, s:o*, s:o*, s:o*}", "target", label, "feature",
                      i ? name : "(intercept)", HEADINGS[0],
                      i ? cell(w->weights, i - 1, target) : cell(w->intercepts, 0, target),
                      HEADINGS[1], cell(w->errors, i, target), HEADINGS[2],
                      cell(w->lower, i, target), HEADINGS[3], cell(w->upper, i, target));
        if (json_array_append_new(list, row) != 0)
            fail(job, "out of memory");
        name += i ? strlen(name) + 1 : 0;
    }
}

int64_t add_weights(Job *job, json_t *report) {
    Weights w = {0};
    size_t size = 0;
    if (!find_array(job, "weights", &w.weights) || !find_array(job, "intercepts", &w.intercepts) ||
        mercer_features_names(job->context, job->model, NULL, NULL, 0, &size) != MERCER_OK)
        return 0;
    char *names = allocate(job, (int64_t)size, 1);
    check(job, mercer_features_names(job->context, job->model, NULL, names, size, &size));
    w.names = names;
    if (find_array(job, "standard_errors", &w.errors)) {
        w.lower = allocate_matrix(job, w.errors.rows, w.errors.columns, "the intervals");
        w.upper = allocate_matrix(job, w.errors.rows, w.errors.columns, "the intervals");
        check(job, mercer_linear_intervals(job->context, job->model, 0.95, &w.lower, &w.upper));
    }
    json_t *list = json_array();
    if (json_object_set_new(report, "weights", list) != 0)
        fail(job, "out of memory");
    bool brief = job->command->fits && !job->flags[FLAG_JSON];
    for (int64_t j = 0; j < w.weights.columns; j++)
        list_target(job, &w, j, brief ? ROWS_AFTER_FIT : SIZE_MAX, list);
    return (1 + w.weights.rows) * w.weights.columns - (int64_t)json_array_size(list);
}

void print_weights(const json_t *list, int64_t left_out) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *row = json_array_get(list, i), *target = json_object_get(row, "target");
        printf("%s", i == 0 ? "\n" : "");
        for (const char *const *key = HEADINGS; i == 0 && *key; key++)
            if (json_object_get(row, *key))
                printf("%17s", *key);
        printf("%s", i == 0 ? "  feature\n" : "");
        for (const char *const *key = HEADINGS; *key; key++)
            if (json_object_get(row, *key))
                printf(key == HEADINGS ? "%17.10g" : "%17.6g",
                       json_real_value(json_object_get(row, *key)));
        printf("  ");
        print_escaped(stdout, json_string_value(json_object_get(row, "feature")));
        if (target) {
            printf(", for ");
            print_escaped(stdout, json_string_value(target));
        }
        putchar('\n');
    }
    if (left_out > 0)
        printf("and %" PRId64 " more, which `mercer show` lists\n", left_out);
}
