/* An encoding in a model's state. */
#include "model/encoding/encoding.h"
#include "model/model.h"

#include <string.h>

enum {
    FEATURE_NUMBERS = sizeof(Feature) / sizeof(double)
};

/* Each returns NULL when out of memory. */
static json_t *describe_levels(mercer_levels levels) {
    return levels.count ? json_texts(levels.names, levels.count) : json_null();
}

static json_t *describe(const Encoding *map) {
    json_t *levels = json_array();
    bool failed = false;
    for (int64_t j = 0; j < map->column_count && !failed; j++)
        failed = json_array_append_new(levels, describe_levels(map->levels[j])) != 0;
    if (failed) {
        json_decref(levels);
        return NULL;
    }
    return json_pack("{s:o, s:o}", "levels", levels, "names",
                     map->column_names ? json_texts(map->column_names, map->column_count)
                                       : json_null());
}

mercer_status encoding_record(mercer_context *context, const mercer_encoding *encoding,
                              State *state) {
    const Encoding *map = &encoding->map;
    Matrix features;
    TRY(state_add_array(context, state, "encoding", map->feature_count, FEATURE_NUMBERS,
                        &features));
    memcpy(features.data, map->features, (size_t)map->feature_count * sizeof(Feature));
    TRY(state_set(context, state, "encoding", describe(map)));
    json_t *notes = json_copy(json_object_get(encoding->state.metadata, "notes"));
    int failed = json_array_extend(notes, json_object_get(state->metadata, "notes"));
    TRY(state_set(context, state, "notes", notes));
    return failed ? FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory") : MERCER_OK;
}

mercer_status mercer_encoding_attach(mercer_context *context, const mercer_encoding *encoding,
                                     mercer_model *model) {
    REQUIRE(context, encoding);
    REQUIRE(context, model);
    if (model->encoding || model->column_count != encoding->map.feature_count)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s",
                    model->encoding ? "the model has an encoding already"
                                    : "the model was not fitted on the encoding's dataset");
    TRY(encoding_record(context, encoding, &model->state));
    TRY(encoding_open(context, &model->state, model->column_count, &model->encoding));
    return model_open_report(context, model);
}

mercer_status encoding_index(mercer_context *context, Arena *arena, Encoding *encoding) {
    ALLOCATE(context, arena, encoding->starts, encoding->column_count + 1);
    for (int64_t k = 0; k < encoding->feature_count; k++)
        encoding->starts[(int64_t)encoding->features[k].column + 1]++;
    for (int64_t j = 0; j < encoding->column_count; j++)
        encoding->starts[j + 1] += encoding->starts[j];
    return MERCER_OK;
}

static bool is_whole(double number, double low, int64_t end) {
    return number >= low && number < (double)end && number == floor(number);
}

static bool has_valid_features(const Encoding *map) {
    double previous = 0;
    for (const Feature *f = map->features; f < map->features + map->feature_count; f++) {
        if (!is_whole(f->column, previous, map->column_count) || f->scale < 0 || f->low > f->high ||
            !is_whole(f->shows, SHOWS_MISSING, map->levels[(int64_t)f->column].count))
            return false;
        previous = f->column;
    }
    return true;
}

mercer_status encoding_open(mercer_context *context, State *state, int64_t feature_count,
                            const Encoding **encoding) {
    const json_t *entry = json_object_get(state->metadata, "encoding");
    if (!entry)
        return MERCER_OK;
    const json_t *levels = json_object_get(entry, "levels");
    const json_t *names = json_object_get(entry, "names");
    Arena *arena = &state->arena;
    Encoding *map;
    Matrix features;
    TRY(state_require_array(context, state, "encoding", feature_count, FEATURE_NUMBERS, &features));
    ALLOCATE(context, arena, map, 1);
    *map = (Encoding){(int64_t)json_array_size(levels), feature_count, .features = features.data};
    if (!json_is_null(names))
        TRY(open_texts(context, arena, names, "encoding", map->column_count, &map->column_names));
    ALLOCATE(context, arena, map->levels, map->column_count);
    for (int64_t j = 0; j < map->column_count; j++) {
        const json_t *list = json_array_get(levels, (size_t)j);
        map->levels[j].count = (int64_t)json_array_size(list);
        if (!json_is_null(list))
            TRY(open_texts(context, arena, list, "encoding", map->levels[j].count,
                           &map->levels[j].names));
    }
    if (!has_valid_features(map))
        return FAIL(context, MERCER_BAD_FILE, "the model's 'encoding' does not fit its columns");
    *encoding = map;
    return encoding_index(context, arena, map);
}
