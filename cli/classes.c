#include "classes.h"

#include <math.h>

enum {
    FEW_CLASSES = 12
};

typedef struct Census {
    int64_t words;
    int values; /* different numbers, up to 3 */
    bool whole;
} Census;

static Census take_census(mercer_matrix y) {
    Census census = {.whole = true};
    double seen[3] = {NAN, NAN, NAN};
    for (const double *value = y.data; value < (const double *)y.data + y.rows; value++) {
        census.words += isnan(*value) != 0;
        census.whole &= !(*value > floor(*value));
        if (census.values < 3 && !isnan(*value) && *value != seen[0] && *value != seen[1])
            seen[census.values++] = *value;
    }
    return census;
}

/* A few words among numbers are more likely mistakes than classes. */
static bool holds_classes(Job *job, const mercer_table *table, const mercer_table_rows *rows,
                          Census census) {
    if (census.words > 0 && 2 * census.words <= rows->targets.rows)
        fail(job, "%s. If it is a class, give --task classify", rows->first_label);
    return census.words > 0 || census.values == 2 ||
           (mercer_table_is_libsvm(table) && census.whole && census.values > 1);
}

void settle_task(Job *job, mercer_table *table, const mercer_table_rows *rows) {
    if (rows->targets.columns != 1 && job->task_is_open)
        choose_model(job, TASK_REGRESS);
    if (!job->task_is_open && job->model_kind->task != TASK_CLASSIFY)
        return;
    Census census = take_census(rows->targets);
    if (job->task_is_open)
        choose_model(job, holds_classes(job, table, rows, census) ? TASK_CLASSIFY : TASK_REGRESS);
    if (job->model_kind->task != TASK_CLASSIFY)
        return;
    check(job, mercer_table_classes(job->context, table, rows, &job->classes));
    int64_t count = job->classes.count;
    bool scattered = count > FEW_CLASSES ? 2 * count > rows->targets.rows
                                         : count > 2 && count == rows->targets.rows;
    if (!job->flags[FLAG_TASK] && (scattered || (!census.whole && count > FEW_CLASSES)))
        fail(job,
             "%s: the target has %" PRId64 " different values in %" PRId64 " rows, which do not "
             "look like classes; -y chooses the target, and --task says what to do with it",
             mercer_table_name(table), count, rows->targets.rows);
}

void match_classes(Job *job, mercer_table *table, const mercer_table_rows *rows) {
    int64_t unseen = 0;
    check(job, mercer_table_classes(job->context, table, rows, &job->classes));
    check(job, mercer_model_match_classes(job->context, job->model, &rows->targets, &job->classes,
                                          &rows->targets, &unseen));
    if (unseen)
        note(job, "%s: %" PRId64 " row%s of a class that the model never saw counted as wrong",
             mercer_table_name(table), unseen, plural(unseen));
}

static const double *class_values(Job *job) {
    mercer_matrix classes;
    check(job, mercer_model_array(job->context, job->model, "classes", &classes));
    return classes.data;
}

void add_probabilities(Job *job, Results *results) {
    const char *const *names = mercer_model_class_names(job->model);
    mercer_matrix all = {0};
    for (int64_t c = 0; c < mercer_model_class_count(job->model); c++) {
        const char *name = names ? names[c] : format_text(job, "%.16g", class_values(job)[c]);
        mercer_matrix part = add_quantity(job, results, format_text(job, "probability_%s", name));
        all = c == 0 ? part : all;
        all.columns = c + 1;
    }
    if (mercer_svm_probabilities(job->context, job->model, &results->rows.inputs, &all) !=
        MERCER_OK)
        fail(job, "--proba: %s", mercer_context_message(job->context));
}

void name_predictions(Job *job, Results *results) {
    const char *const *names = mercer_model_class_names(job->model);
    if (!names)
        return;
    mercer_matrix *numbers = &results->numbers;
    const double *values = class_values(job);
    int64_t kept = results->kept++;
    const char **text = allocate(job, numbers->rows * results->kept, sizeof *text);
    results->named--;
    for (int64_t i = 0; i < numbers->rows; i++) {
        for (int64_t j = 0; j < kept; j++)
            text[i * results->kept + j] = results->rows.text[i * kept + j];
        int64_t c = 0;
        while (values[c] != ((const double *)numbers->data)[i * numbers->row_stride])
            c++;
        text[i * results->kept + kept] = names[c];
    }
    results->rows.text = text;
    numbers->data = (double *)numbers->data + (numbers->rows > 0);
    numbers->columns--;
}
