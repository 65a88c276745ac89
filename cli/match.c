/* Finds a model's columns in a new table: by name where both have names, and otherwise by position
 * where the number of columns leaves one reading. */
#include "columns.h"
#include "indices.h"

#include <stdlib.h>
#include <string.h>

static const char BEFORE_POSITION[] = "column ", BEFORE_WIDTH[] = " of ";

/* The model's inputs, or its targets. */
typedef struct Side {
    const char *const *names;
    int64_t count;
    FlagId flag;
    const char *noun;
} Side;

const char *const *position_names(Job *job, const mercer_table *table, mercer_columns columns) {
    const char **names = allocate(job, columns.count, sizeof *names);
    for (int64_t j = 0; j < columns.count; j++)
        names[j] = format_text(job, "%s%" PRId64 "%s%" PRId64, BEFORE_POSITION, columns.indices[j],
                               BEFORE_WIDTH, mercer_table_column_count(table));
    return names;
}

static int64_t number_after(const char **text, const char *words) {
    size_t length = strlen(words);
    return strncmp(*text, words, length) == 0 ? strtoll(*text + length, (char **)text, 10) : -1;
}

int64_t named_position(const char *name, int64_t *width) {
    int64_t position = number_after(&name, BEFORE_POSITION);
    *width = number_after(&name, BEFORE_WIDTH);
    return position >= 0 && position < *width && !*name ? position : -1;
}

/* Where the columns were in a training file without a header, or NULL. */
static int64_t *recorded_positions(Job *job, Side side, int64_t *width) {
    if (!side.names)
        return NULL;
    int64_t *positions = allocate(job, side.count, sizeof *positions), first_width = 0;
    (void)named_position(side.names[0], &first_width);
    for (int64_t j = 0; j < side.count; j++)
        if ((positions[j] = named_position(side.names[j], width)) < 0 || *width != first_width)
            return NULL;
    return positions;
}

/* The file need not have a column that the model left out. */
static mercer_columns named_inputs(Job *job, const mercer_table *table, Side side,
                                   const char *role) {
    const char **names = allocate(job, side.count, sizeof *names);
    int64_t *indices = allocate(job, side.count, sizeof *indices), count = 0;
    for (int64_t j = 0; j < side.count; j++)
        if (mercer_model_reads_column(job->model, j))
            names[count++] = side.names[j];
    const int64_t *found = named_columns(job, table, names, count, role).indices;
    for (int64_t j = 0; j < side.count; j++)
        indices[j] = mercer_model_reads_column(job->model, j) ? *found++ : -1;
    return (mercer_columns){indices, side.count};
}

/* The columns, as far as a flag or the model's names tell. */
static mercer_columns identify(Job *job, const mercer_table *table, Side side, bool needed) {
    if (job->flags[side.flag]) {
        mercer_columns listed = listed_columns(job, table, side.flag);
        if (listed.count != side.count)
            fail(job, "-%c lists %" PRId64 " column%s, but the model has %" PRId64 " %s%s",
                 FLAGS[side.flag].letter, listed.count, plural(listed.count), side.count, side.noun,
                 plural(side.count));
        return listed;
    }
    int64_t width = 0, *positions = recorded_positions(job, side, &width);
    int64_t labels = mercer_table_has_index(table);
    if (positions && width + labels == mercer_table_column_count(table)) {
        for (int64_t j = 0; j < side.count; j++)
            positions[j] += labels;
        return (mercer_columns){positions, side.count};
    }
    if (positions || !side.names || !mercer_table_column_names(table))
        return (mercer_columns){0};
    const char *role = format_text(job, "the model's %s; -%c can name another", side.noun,
                                   FLAGS[side.flag].letter);
    if (side.flag == FLAG_TARGETS)
        return named_columns(job, table, side.names, side.count, needed ? role : NULL);
    return named_inputs(job, table, side, role);
}

static _Noreturn void refuse_to_guess(Job *job, const mercer_table *table, Side side) {
    fail(job,
         "%s: cannot tell which of its %" PRId64 " columns hold the model's %" PRId64
         " %s%s, as names are lacking; list them with -%c",
         mercer_table_name(table), mercer_table_column_count(table), side.count, side.noun,
         plural(side.count), FLAGS[side.flag].letter);
}

/* Whether the model took its inputs in the training file's order. */
static bool keeps_file_order(Job *job, Side inputs) {
    int64_t width = 0, *positions = recorded_positions(job, inputs, &width);
    for (int64_t j = 1; positions && j < inputs.count; j++)
        if (positions[j] < positions[j - 1])
            return false;
    return true;
}

static mercer_columns place_inputs(Job *job, const mercer_table *table,
                                   mercer_table_request request, Side inputs, Side targets) {
    mercer_columns rest = other_columns(job, table, request);
    /* A model has no names if its file had the inputs first and then the targets. But a column
     * that is kept may be a label, with the inputs after it. */
    bool targets_last =
        !inputs.names && !request.targets.count && rest.count == inputs.count + targets.count;
    for (int64_t j = 0; targets_last && j < request.text.count; j++)
        targets_last = request.text.indices[j] < rest.indices[0] ||
                       request.text.indices[j] >= rest.indices[inputs.count];
    if (!targets_last && (rest.count != inputs.count || !keeps_file_order(job, inputs)))
        refuse_to_guess(job, table, inputs);
    if (inputs.names || mercer_table_column_names(table))
        note(job, "%s: the inputs are matched by position, as names are lacking",
             mercer_table_name(table));
    return (mercer_columns){rest.indices, inputs.count};
}

mercer_table_request match_model(Job *job, const mercer_table *table, bool with_targets) {
    const mercer_model *model = job->model;
    Side inputs = {mercer_model_column_names(model), mercer_model_column_count(model), FLAG_INPUTS,
                   "input"};
    Side targets = {mercer_model_target_names(model), mercer_model_target_count(model),
                    FLAG_TARGETS, "target"};
    mercer_table_request request = {.inputs = identify(job, table, inputs, true),
                                    .text = listed_columns(job, table, FLAG_KEEP),
                                    .mixed = mercer_model_has_encoding(model)};
    if (!request.inputs.count && targets.count == 1 &&
        mercer_table_column_count(table) == inputs.count + 1 &&
        request_all_indices(job, table, with_targets, &request)) {
        request.mixed = mercer_model_has_encoding(model);
        return request;
    }
    if (with_targets || !request.inputs.count)
        request.targets = identify(job, table, targets, with_targets);
    if (!request.inputs.count)
        request.inputs = place_inputs(job, table, request, inputs, targets);
    if (!with_targets)
        request.targets = (mercer_columns){0};
    else if (!request.targets.count)
        request.targets = other_columns(job, table, request);
    if (with_targets && request.targets.count != targets.count)
        refuse_to_guess(job, table, targets);
    check_distinct(job, table, request);
    return request;
}

mercer_columns match_second(Job *job, const mercer_table *first, mercer_columns chosen,
                            const mercer_table *second) {
    const char *const *names = column_names(job, first, chosen);
    if (names && mercer_table_column_names(second))
        return named_columns(job, second, names, chosen.count,
                             format_text(job, "used in %s", mercer_table_name(first)));
    if (mercer_table_column_count(second) == mercer_table_column_count(first) &&
        mercer_table_has_index(second) == mercer_table_has_index(first))
        return chosen;
    mercer_columns all = other_columns(job, second, (mercer_table_request){0});
    if (all.count != chosen.count)
        fail(job,
             "%s has %" PRId64 " column%s and %" PRId64 " are used in %s, with no names to "
             "match them by",
             mercer_table_name(second), all.count, plural(all.count), chosen.count,
             mercer_table_name(first));
    return all;
}
