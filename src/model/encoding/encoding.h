/* The map from a table's columns to the features that a model is fitted on. */
#ifndef MERCER_MODEL_ENCODING_ENCODING_H
#define MERCER_MODEL_ENCODING_ENCODING_H

#include "base/selection.h"
#include "base/state.h"
#include "model/encoding/levels.h"

#include <math.h>
#include <mercer/encoding.h>

/* What a feature shows, unless it is the indicator of a level. */
enum {
    SHOWS_NUMBER = -1,
    SHOWS_MISSING = -2
};

/* One encoded column, and a row of the model's array "encoding". */
typedef struct Feature {
    double column, shows;
    double if_missing, if_unknown; /* the latter for an unseen level or a wild value */
    double low, high;              /* a number outside these is wild */
    double centre, scale;          /* of feature_transform; a scale of 0 is none */
} Feature;

typedef struct Encoding {
    int64_t column_count, feature_count;
    const char *const *column_names; /* or NULL */
    mercer_levels *levels;           /* as learned, for each column */
    Feature *features;               /* in the order of their columns */
    int64_t *starts;                 /* column_count + 1 places in `features` */
} Encoding;

struct mercer_encoding {
    State state; /* its arena and its notes */
    Encoding map;
    mercer_dataset data;
    const mercer_kernel *kernel;
    Matrix table; /* the training rows, as mercer_model_match would write them */
};

/* Linear near the centre and logarithmic far from it, in the column's own units. */
static inline double feature_transform(const Feature *feature, double x) {
    double centre = feature->centre, scale = feature->scale;
    return scale > 0 ? centre + scale * asinh((x - centre) / scale) : x;
}

static inline double feature_slope(const Feature *feature, double x) {
    return feature->scale > 0 ? 1 / hypot(1, (x - feature->centre) / feature->scale) : 1;
}

static inline bool feature_is_wild(const Feature *feature, double x) {
    return x < feature->low || x > feature->high;
}

static inline int64_t encoding_width(const Encoding *encoding, int64_t column) {
    return encoding->starts[column + 1] - encoding->starts[column];
}

/* Whether feature j is the number in column j, for every j. */
bool encoding_keeps_columns(const Encoding *encoding);

/* Whether it transforms a column, or takes some values for wild. */
bool encoding_changes_numbers(const Encoding *encoding);

/* One feature, for the value in its column. */
double encoding_value(const Encoding *encoding, const Feature *feature, double x);

/* The features of x, which is x itself if they do not differ. Infinity is an error. */
mercer_status encoding_apply(mercer_context *context, Arena *arena, const Encoding *encoding,
                             Matrix x, Matrix *features);

/* The rows of x that have a wild value, and their features with those values left standing. */
mercer_status encoding_apply_to_wild(mercer_context *context, Arena *arena,
                                     const Encoding *encoding, Matrix x, Selection *rows,
                                     Matrix *features);

/* Column j of a caller's table. Without a name it is called "xj". */
mercer_status encoding_given_column(mercer_context *context, Arena *arena, const Encoding *encoding,
                                    Matrix x, const mercer_levels *levels, int64_t j,
                                    GivenColumn *column);

/* Writes the encoding and its notes to the state of a model. */
mercer_status encoding_record(mercer_context *context, const mercer_encoding *encoding,
                              State *state);

/* Leaves *encoding NULL if the state has none. */
mercer_status encoding_open(mercer_context *context, State *state, int64_t feature_count,
                            const Encoding **encoding);

/* Sets `starts` from the features. */
mercer_status encoding_index(mercer_context *context, Arena *arena, Encoding *encoding);

/* A list of columns for a note: the first few names, and a count of the rest. */
typedef struct Mention {
    int64_t count, listed;
    size_t length; /* of the listed names */
    char names[256];
} Mention;

void mention_add(Mention *mention, const char *name);

#endif
