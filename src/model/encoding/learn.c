/* Choosing a table's features. Only the inputs are looked at, so validation stays fair. */
#include "kernel/columns.h"
#include "model/encoding/encoding.h"
#include "model/model.h"

#include <stdlib.h>

enum {
    LEAST_MISSING_ROWS = 3 /* fewer say nothing about what a gap means */
};

static const double LEAST_MISSING_SHARE = 0.01;

/* What is known of one column, on the rows that have weight. */
typedef struct Summary {
    const char *name;
    bool identifier, row_number;
    double origin, sum; /* of weight * (x - origin) */
    bool varies;
    double present_weight, missing_weight, *level_weights;
    int64_t missing_rows, *level_rows;
} Summary;

typedef struct Learner {
    mercer_context *context;
    mercer_encoding *encoding;
    const mercer_dataset *data;
    mercer_encoding_use use;
    Summary *summaries;
} Learner;

static mercer_status learn_levels(Learner *learner) {
    mercer_context *context = learner->context;
    const mercer_dataset *data = learner->data;
    mercer_encoding *encoding = learner->encoding;
    Arena *arena = &encoding->state.arena;
    encoding->table = data->x;
    if (data->levels)
        TRY(matrix_duplicate(context, arena, data->x, &encoding->table));
    for (int64_t j = 0; j < data->x.columns; j++) {
        Summary *summary = &learner->summaries[j];
        mercer_levels *learned = &encoding->map.levels[j];
        GivenColumn column;
        TRY(encoding_given_column(context, arena, &encoding->map, data->x, data->levels, j,
                                  &column));
        summary->name = column.name;
        summary->row_number = learner->use.row_numbers && learner->use.row_numbers[j];
        if (!column.levels.names)
            continue;
        TRY(levels_learn(context, arena, column, data->weights, learned, &summary->identifier));
        TRY(dataset_check_names(context, "a column's levels", learned->names, learned->count));
        ALLOCATE(context, arena, summary->level_weights, learned->count);
        ALLOCATE(context, arena, summary->level_rows, learned->count);
        if (!summary->identifier)
            TRY(levels_translate(context, column, *learned, matrix_columns(encoding->table, j, 1)));
    }
    return MERCER_OK;
}

static void summarise(Learner *learner) {
    Matrix table = learner->encoding->table;
    for (int64_t i = 0; i < table.rows; i++) {
        double weight = learner->data->weights ? learner->data->weights[i] : 1;
        for (int64_t j = 0; j < table.columns && weight > 0; j++) {
            Summary *summary = &learner->summaries[j];
            double x = matrix_get(table, i, j);
            if (isnan(x)) {
                summary->missing_weight += weight;
                summary->missing_rows++;
                continue;
            }
            if (summary->present_weight == 0)
                summary->origin = x;
            summary->present_weight += weight;
            summary->sum += weight * (x - summary->origin);
            summary->varies |= x != summary->origin;
            if (learner->encoding->map.levels[j].count) {
                summary->level_weights[(int64_t)x] += weight;
                summary->level_rows[(int64_t)x]++;
            }
        }
    }
}

/* Sparse rows have no gaps and no text, and only their non-zeros need be read. */
static mercer_status summarise_sparse(Learner *learner) {
    Matrix table = learner->encoding->table;
    Arena arena = {0};
    double *means;
    ALLOCATE(learner->context, &arena, means, 2 * table.columns);
    double *deviations = means + table.columns;
    matrix_column_moments(table, learner->data->weights, means, deviations);
    for (int64_t j = 0; j < table.columns; j++) {
        Summary *summary = &learner->summaries[j];
        summary->origin = means[j];
        summary->present_weight = 1;
        summary->varies = deviations[j] != 0;
    }
    return arena_finish(&arena, MERCER_OK);
}

static void add_feature(Encoding *map, int64_t column, int64_t shows, double if_missing,
                        double if_unknown) {
    map->features[map->feature_count++] = (Feature){
        (double)column, (double)shows, if_missing, if_unknown, .low = -DBL_MAX, .high = DBL_MAX};
}

static void add_numbers(Encoding *map, int64_t j, const Summary *summary, bool keep_constants) {
    double mean = summary->origin + summary->sum / summary->present_weight;
    mean = isfinite(mean) ? mean : 0;
    /* An infinity must reach the check that refuses it. */
    if (summary->varies || keep_constants || isinf(summary->origin))
        add_feature(map, j, SHOWS_NUMBER, mean, mean);
    if (summary->present_weight > 0 && summary->missing_rows >= LEAST_MISSING_ROWS &&
        summary->missing_weight >= LEAST_MISSING_SHARE * summary->present_weight)
        add_feature(map, j, SHOWS_MISSING, 1, 0);
}

/* Among texts, a gap is one more level. A level that was never seen is the average of them all. */
static void add_levels(Encoding *map, int64_t j, const Summary *summary, bool baseline) {
    int64_t count = map->levels[j].count, commonest = 0;
    bool gaps = summary->missing_rows > 0;
    double total = summary->present_weight + summary->missing_weight;
    for (int64_t k = 1; k < count; k++)
        commonest = summary->level_weights[k] > summary->level_weights[commonest] ? k : commonest;
    for (int64_t k = 0; k < count; k++) {
        double share = summary->level_weights[k] / total;
        if (k != commonest || (!baseline && count + gaps > 2))
            add_feature(map, j, k, gaps ? 0 : share, share);
    }
    if (gaps)
        add_feature(map, j, SHOWS_MISSING, 1, summary->missing_weight / total);
}

static mercer_status choose_features(Learner *learner, bool keep_constants) {
    Encoding *map = &learner->encoding->map;
    int64_t most = 2 * map->column_count;
    for (int64_t j = 0; j < map->column_count; j++)
        most += map->levels[j].count;
    ALLOCATE(learner->context, &learner->encoding->state.arena, map->features, most);
    for (int64_t j = 0; j < map->column_count; j++) {
        const Summary *summary = &learner->summaries[j];
        if (map->levels[j].count)
            add_levels(map, j, summary, learner->use.baseline);
        else if (!summary->identifier && !summary->row_number)
            add_numbers(map, j, summary, keep_constants);
    }
    if (map->feature_count > 0)
        return encoding_index(learner->context, &learner->encoding->state.arena, map);
    if (!keep_constants)
        return choose_features(learner, true);
    return FAIL(learner->context, MERCER_INVALID_ARGUMENT,
                "no input is left to learn from: each, such as '%s', is text that hardly repeats "
                "or never changes",
                learner->summaries->name);
}

static mercer_status name_features(Learner *learner, const char *const **names) {
    const Encoding *map = &learner->encoding->map;
    json_t *list = json_array();
    TRY(adopt_json(learner->context, &learner->encoding->state.arena, list));
    for (const Feature *f = map->features; f < map->features + map->feature_count; f++) {
        int64_t j = (int64_t)f->column;
        const char *column = learner->summaries[j].name;
        const char *level = f->shows < 0 ? "NA" : map->levels[j].names[(int64_t)f->shows];
        if (json_array_append_new(list, f->shows == SHOWS_NUMBER
                                            ? json_string(column)
                                            : json_sprintf("%s=%s", column, level)))
            return FAIL(learner->context, MERCER_OUT_OF_MEMORY, "out of memory");
    }
    return open_texts(learner->context, &learner->encoding->state.arena, list, "names",
                      map->feature_count, names);
}

/* A column's name picks its number or its levels, but not the mark of a missing number. */
static mercer_status rewrite_kernel(Learner *learner) {
    mercer_encoding *encoding = learner->encoding;
    const Encoding *map = &encoding->map;
    int64_t *widths;
    ALLOCATE(learner->context, &encoding->state.arena, widths, map->column_count);
    for (int64_t j = 0; j < map->column_count; j++)
        widths[j] = min_int64(encoding_width(map, j), map->levels[j].count ? INT64_MAX : 1);
    ColumnChange change = {map->column_count,           map->feature_count, map->column_names,
                           encoding->data.column_names, map->starts,        widths};
    return kernel_change_columns(learner->context, &encoding->state.arena, learner->use.kernel,
                                 &change, &encoding->kernel);
}

static mercer_status write_notes(Learner *learner) {
    const Encoding *map = &learner->encoding->map;
    Mention identifiers = {0}, numbers = {0}, constants = {0}, gaps = {0}, lone = {0};
    int64_t filled = 0;
    for (int64_t j = 0; j < map->column_count; j++) {
        const Summary *summary = &learner->summaries[j];
        if (encoding_width(map, j) == 0) {
            Mention *reason = summary->row_number ? &numbers : &constants;
            mention_add(summary->identifier ? &identifiers : reason, summary->name);
            continue;
        }
        if (summary->missing_rows)
            mention_add(&gaps, summary->name);
        filled += summary->missing_rows;
        for (int64_t k = 0; k < map->levels[j].count; k++)
            if (summary->level_rows[k] == 1)
                mention_add(&lone, map->levels[j].names[k]);
    }
    State *state = &learner->encoding->state;
    if (identifiers.count)
        TRY(state_add_note(learner->context, state,
                           "Left out as identifiers, whose texts hardly repeat: %s.",
                           identifiers.names));
    if (numbers.count)
        TRY(state_add_note(learner->context, state,
                           "Left out as row numbers, which only hide repeated rows: %s.",
                           numbers.names));
    if (constants.count)
        TRY(state_add_note(learner->context, state, "Left out as constant or empty: %s.",
                           constants.names));
    if (lone.count)
        TRY(state_add_note(learner->context, state,
                           "Levels that only one row has, and that may be misspelt: %s.",
                           lone.names));
    return filled ? state_add_note(learner->context, state,
                                   "Missing values were filled in: %" PRId64 " in %s.", filled,
                                   gaps.names)
                  : MERCER_OK;
}

static mercer_status learn(Learner *learner) {
    mercer_context *context = learner->context;
    mercer_encoding *encoding = learner->encoding;
    const mercer_dataset *data = learner->data;
    const mercer_kernel *kernel = learner->use.kernel;
    Encoding *map = &encoding->map;
    *map = (Encoding){.column_count = data->x.columns, .column_names = data->column_names};
    encoding->data = *data;
    encoding->data.levels = NULL;
    encoding->kernel = kernel;
    TRY(state_init(context, &encoding->state));
    TRY(state_set(context, &encoding->state, "notes", json_array()));
    TRY(mercer_context_check_memory(
        context,
        (double)map->column_count *
            (double)(sizeof(Summary) + sizeof(mercer_levels) + 2 * sizeof(Feature)),
        "encoding this many columns"));
    ALLOCATE(context, &encoding->state.arena, map->levels, map->column_count);
    ALLOCATE(context, &encoding->state.arena, learner->summaries, map->column_count);

    TRY(learn_levels(learner));
    if (matrix_is_sparse(encoding->table))
        TRY(summarise_sparse(learner));
    else
        summarise(learner);
    TRY(choose_features(learner,
                        learner->use.keep_constants ||
                            (kernel && kernel_needs_constants(kernel, map->column_count))));
    TRY(encoding_apply(context, &encoding->state.arena, map, encoding->table, &encoding->data.x));
    if (!encoding_keeps_columns(map)) {
        TRY(name_features(learner, &encoding->data.column_names));
        if (kernel)
            TRY(rewrite_kernel(learner));
    }
    return write_notes(learner);
}

mercer_status mercer_encoding_create(mercer_context *context, const mercer_dataset *data,
                                     const mercer_encoding_use *use, mercer_encoding **encoding) {
    REQUIRE(context, encoding);
    *encoding = NULL;
    TRY(dataset_check_table(context, data));
    if (use && use->kernel && kernel_is_precomputed(use->kernel))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a precomputed kernel has no columns to encode");
    Learner learner = {context, calloc(1, sizeof **encoding), data,
                       .use = use ? *use : (mercer_encoding_use){0}};
    if (!learner.encoding)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    mercer_status status = learn(&learner);
    if (status == MERCER_OK)
        *encoding = learner.encoding;
    else
        mercer_encoding_destroy(learner.encoding);
    return status;
}

const mercer_dataset *mercer_encoding_dataset(const mercer_encoding *encoding) {
    return encoding ? &encoding->data : NULL;
}

const mercer_kernel *mercer_encoding_kernel(const mercer_encoding *encoding) {
    return encoding ? encoding->kernel : NULL;
}

void mercer_encoding_destroy(mercer_encoding *encoding) {
    if (encoding)
        arena_release(&encoding->state.arena);
    free(encoding);
}
