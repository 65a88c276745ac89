#include "base/state.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static void release_json(void *json) {
    json_decref(json);
}

mercer_status adopt_json(mercer_context *context, Arena *arena, json_t *json) {
    if (!json)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    return arena_adopt(context, arena, json, release_json);
}

mercer_status format_json(mercer_context *context, Arena *arena, const json_t *json, size_t flags,
                          const char **text) {
    size_t length = json_dumpb(json, NULL, 0, flags);
    char *buffer = NULL;
    ALLOCATE(context, arena, buffer, (int64_t)length + 1);
    if (length == 0 || json_dumpb(json, buffer, length, flags) != length)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    *text = buffer;
    return MERCER_OK;
}

mercer_status state_init(mercer_context *context, State *state) {
    *state = (State){.metadata = json_object()};
    return adopt_json(context, &state->arena, state->metadata);
}

mercer_status state_set(mercer_context *context, State *state, const char *key, json_t *value) {
    if (json_object_set_new(state->metadata, key, value) != 0)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "could not record the model's '%s'", key);
    return MERCER_OK;
}

json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

mercer_status state_add_note(mercer_context *context, State *state, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *note = json_vsprintf(format, arguments);
    va_end(arguments);
    if (json_array_append_new(json_object_get(state->metadata, "notes"), note) != 0)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    return MERCER_OK;
}

mercer_status state_add_array(mercer_context *context, State *state, const char *name, int64_t rows,
                              int64_t columns, Matrix *values) {
    if (state->array_count == STATE_MAX_ARRAYS)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "a model holds at most %d arrays",
                    STATE_MAX_ARRAYS);
    if (state_find_array(state, name))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the array '%s' exists already", name);
    size_t size = strlen(name) + 1;
    char *copy = NULL;
    ALLOCATE(context, &state->arena, copy, (int64_t)size);
    memcpy(copy, name, size);
    TRY(matrix_allocate(context, &state->arena, MERCER_FLOAT64, rows, columns, values));
    state->arrays[state->array_count++] = (NamedArray){copy, *values};
    return MERCER_OK;
}

const Matrix *state_find_array(const State *state, const char *name) {
    for (int i = 0; i < state->array_count; i++)
        if (strcmp(state->arrays[i].name, name) == 0)
            return &state->arrays[i].values;
    return NULL;
}

int64_t state_value_count(const State *state) {
    int64_t count = 0;
    for (int i = 0; i < state->array_count; i++)
        count += state->arrays[i].values.rows * state->arrays[i].values.columns;
    return count;
}

mercer_status state_require_array(mercer_context *context, const State *state, const char *name,
                                  int64_t rows, int64_t columns, Matrix *values) {
    const Matrix *array = state_find_array(state, name);
    if (!array)
        return FAIL(context, MERCER_BAD_FILE, "the model's array '%s' is missing", name);
    if (matrix_check_output(context, name, array, rows == ANY_SIZE ? array->rows : rows,
                            columns == ANY_SIZE ? array->columns : columns) != MERCER_OK ||
        matrix_check_input(context, name, array) != MERCER_OK)
        return FAIL(context, MERCER_BAD_FILE, "the model's array %s", context->message);
    *values = *array;
    return MERCER_OK;
}

mercer_status state_require_text(mercer_context *context, const State *state, const char *key,
                                 const char **text) {
    *text = json_string_value(json_object_get(state->metadata, key));
    if (!*text)
        return FAIL(context, MERCER_BAD_FILE, "the model's '%s' is missing or is not text", key);
    return MERCER_OK;
}

mercer_status state_require_count(mercer_context *context, const State *state, const char *key,
                                  int64_t maximum, int64_t *count) {
    *count = json_integer_value(json_object_get(state->metadata, key));
    if (*count < 1 || *count > maximum)
        return FAIL(context, MERCER_BAD_FILE,
                    "the model's '%s' must be a whole number from 1 to %" PRId64, key, maximum);
    return MERCER_OK;
}
