/* All that a fitted model is: metadata and named arrays. Files and pickles only carry it. */
#ifndef MERCER_BASE_STATE_H
#define MERCER_BASE_STATE_H

#include "base/matrix.h"

#include <jansson.h>

enum {
    STATE_MAX_ARRAYS = 32,
    ANY_SIZE = -1
};

typedef struct NamedArray {
    const char *name;
    Matrix values; /* float64, contiguous, row-major, in host memory */
} NamedArray;

typedef struct State {
    Arena arena; /* owns the metadata, the names and the arrays */
    json_t *metadata;
    NamedArray arrays[STATE_MAX_ARRAYS];
    int array_count;
} State;

/* Starts an empty state. Release its arena afterwards, also if this fails. */
mercer_status state_init(mercer_context *context, State *state);

/* Sets a metadata entry, taking over the reference. A NULL value means that making it failed. */
mercer_status state_set(mercer_context *context, State *state, const char *key, json_t *value);

/* JSON has no NaN and no infinity. */
json_t *number_or_null(double value);

/* Adds a sentence to the metadata's list of "notes". */
mercer_status state_add_note(mercer_context *context, State *state, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds an array with undefined entries, for the caller to fill through *values. */
mercer_status state_add_array(mercer_context *context, State *state, const char *name, int64_t rows,
                              int64_t columns, Matrix *values);

/* Adds a copy of some rows of data, and views it through *copy for as long as `arena` lives. Sparse
 * rows stay so, as the three arrays NAME.values, NAME.indices and NAME.offsets. */
mercer_status state_add_rows(mercer_context *context, Arena *arena, State *state, const char *name,
                             Matrix rows, Matrix *copy);

/* As state_require_array, for what state_add_rows added. The view may use the arena. */
mercer_status state_require_rows(mercer_context *context, Arena *arena, const State *state,
                                 const char *name, int64_t columns, Matrix *rows);

/* NULL if there is no such array. */
const Matrix *state_find_array(const State *state, const char *name);

/* The entries of all arrays together. */
int64_t state_value_count(const State *state);

/* Fails with MERCER_BAD_FILE unless the array exists, has this shape (a side may be ANY_SIZE) and
 * is finite. */
mercer_status state_require_array(mercer_context *context, const State *state, const char *name,
                                  int64_t rows, int64_t columns, Matrix *values);

/* Fails with MERCER_BAD_FILE unless the metadata has a string under `key`. */
mercer_status state_require_text(mercer_context *context, const State *state, const char *key,
                                 const char **text);

/* Fails with MERCER_BAD_FILE unless the metadata has an integer from 1 to `maximum` under `key`. */
mercer_status state_require_count(mercer_context *context, const State *state, const char *key,
                                  int64_t maximum, int64_t *count);

/* Gives the arena a reference to a JSON value. NULL means that making the value failed. */
mercer_status adopt_json(mercer_context *context, Arena *arena, json_t *json);

/* The text of a JSON object, in the arena. `flags` are jansson's. */
mercer_status format_json(mercer_context *context, Arena *arena, const json_t *json, size_t flags,
                          const char **text);

#endif
