/* An encoding at work on new rows. */
#include "io/cell.h"
#include "model/encoding/encoding.h"
#include "model/model.h"

#include <stdio.h>
#include <string.h>

enum {
    NAMES_MENTIONED = 8,
    NAME_CAPACITY = 24,
    FARTHEST = 1000 /* ranges away, a wild value is as far as any, and cannot overflow */
};

void mention_add(Mention *mention, const char *name) {
    char *end = mention->names + mention->length;
    size_t room = sizeof mention->names - mention->length;
    if (mention->count++ == mention->listed && mention->listed < NAMES_MENTIONED &&
        room > (size_t)cell_excerpt(name) + 2 * (size_t)NAME_CAPACITY) {
        mention->length += (size_t)snprintf(end, room, "%s'%.*s'", mention->listed++ ? ", " : "",
                                            cell_excerpt(name), name);
        return;
    }
    (void)snprintf(end, room, " and %" PRId64 " more", mention->count - mention->listed);
}

mercer_status encoding_given_column(mercer_context *context, Arena *arena, const Encoding *encoding,
                                    Matrix x, const mercer_levels *levels, int64_t j,
                                    GivenColumn *column) {
    *column = (GivenColumn){matrix_columns(x, j, 1), levels ? levels[j] : (mercer_levels){0},
                            encoding->column_names ? encoding->column_names[j] : NULL};
    if (column->levels.count < 0 || (column->levels.count && !column->levels.names))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "levels[%" PRId64 "] is malformed", j);
    if (column->name)
        return MERCER_OK;
    char *name;
    ALLOCATE(context, arena, name, NAME_CAPACITY);
    (void)snprintf(name, NAME_CAPACITY, "x%" PRId64, j);
    column->name = name;
    return MERCER_OK;
}

bool encoding_keeps_columns(const Encoding *encoding) {
    for (int64_t k = 0; k < encoding->feature_count; k++)
        if (encoding->features[k].column != (double)k ||
            encoding->features[k].shows != SHOWS_NUMBER)
            return false;
    return encoding->feature_count == encoding->column_count;
}

bool encoding_changes_numbers(const Encoding *encoding) {
    for (int64_t k = 0; k < encoding->feature_count; k++)
        if (encoding->features[k].scale > 0 || encoding->features[k].high < DBL_MAX)
            return true;
    return false;
}

double encoding_value(const Encoding *encoding, const Feature *feature, double x) {
    int64_t level_count = encoding->levels[(int64_t)feature->column].count;
    if (isnan(x))
        return feature_transform(feature, feature->if_missing);
    if (level_count ? x < 0 || x >= (double)level_count : feature_is_wild(feature, x))
        return feature_transform(feature, feature->if_unknown);
    if (feature->shows == SHOWS_NUMBER)
        return feature_transform(feature, x);
    return level_count && x == feature->shows;
}

mercer_status encoding_apply(mercer_context *context, Arena *arena, const Encoding *encoding,
                             Matrix x, Matrix *features) {
    int64_t width = encoding->feature_count, row, column;
    *features = x;
    if (encoding_keeps_columns(encoding) && !encoding_changes_numbers(encoding) &&
        !matrix_find_nonfinite(x, &row, &column))
        return MERCER_OK;
    TRY(mercer_context_check_memory(context, (double)x.rows * (double)width * sizeof(double),
                                    "the encoded table"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, width, features));
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t k = 0; k < width; k++) {
            const Feature *feature = &encoding->features[k];
            int64_t j = (int64_t)feature->column;
            double given = matrix_get(x, i, j);
            double value = encoding_value(encoding, feature, given);
            if (isinf(given) || !isfinite(value))
                return FAIL(context, MERCER_INVALID_ARGUMENT,
                            "x contains %s at row %" PRId64 ", column %" PRId64
                            " (counting from 0)",
                            isinf(given) ? "infinity" : "a value that overflows", i, j);
            matrix_set(*features, i, k, value);
        }
    }
    return MERCER_OK;
}

static bool has_wild_value(const Encoding *encoding, Matrix x, int64_t i) {
    for (const Feature *f = encoding->features; f < encoding->features + encoding->feature_count;
         f++)
        if (feature_is_wild(f, matrix_get(x, i, (int64_t)f->column)))
            return true;
    return false;
}

mercer_status encoding_apply_to_wild(mercer_context *context, Arena *arena,
                                     const Encoding *encoding, Matrix x, Selection *rows,
                                     Matrix *features) {
    int64_t *indices, count = 0;
    ALLOCATE(context, arena, indices, x.rows);
    for (int64_t i = 0; i < x.rows; i++)
        if (has_wild_value(encoding, x, i))
            indices[count++] = i;
    *rows = (Selection){indices, count};
    if (count == 0)
        return MERCER_OK;
    TRY(matrix_gather(context, arena, x, *rows, select_all(x.columns), &x));
    TRY(encoding_apply(context, arena, encoding, x, features));
    for (int64_t i = 0; i < count; i++) {
        for (int64_t k = 0; k < features->columns; k++) {
            const Feature *f = &encoding->features[k];
            double value = matrix_get(x, i, (int64_t)f->column),
                   far = FARTHEST * (f->high - f->low);
            if (feature_is_wild(f, value))
                matrix_set(*features, i, k,
                           feature_transform(f, fmax(f->low - far, fmin(f->high + far, value))));
        }
    }
    return MERCER_OK;
}

bool mercer_model_has_encoding(const mercer_model *model) {
    return model && model->encoding;
}

bool mercer_model_reads_column(const mercer_model *model, int64_t column) {
    return column >= 0 && column < mercer_model_column_count(model) &&
           (!model->encoding || encoding_width(model->encoding, column) > 0);
}

typedef struct Tally {
    const char *what, *remedy;
    int64_t cells;
    Mention columns;
} Tally;

enum {
    MISSING,
    UNSEEN,
    WILD,
    TALLY_COUNT
};

static void tally_column(const Encoding *encoding, int64_t j, Matrix values, const char *name,
                         Tally *tallies) {
    const Feature *feature = &encoding->features[encoding->starts[j]];
    int64_t cells[TALLY_COUNT] = {0};
    for (int64_t i = 0; i < values.rows; i++) {
        double x = matrix_get(values, i, 0);
        cells[MISSING] += isnan(x) != 0;
        cells[UNSEEN] += encoding->levels[j].count && x == UNSEEN_LEVEL;
        cells[WILD] += isfinite(x) && feature_is_wild(feature, x);
    }
    for (int k = 0; k < TALLY_COUNT; k++) {
        tallies[k].cells += cells[k];
        if (cells[k])
            mention_add(&tallies[k].columns, name);
    }
}

static mercer_status match(mercer_context *context, Arena *arena, const Encoding *encoding,
                           Matrix x, const mercer_levels *levels, Matrix out,
                           mercer_mismatch *mismatch) {
    Tally tallies[TALLY_COUNT] = {
        [MISSING] = {"Missing values", .remedy = "filled in"},
        [UNSEEN] = {"Levels not seen in training", .remedy = "taken for an average level"},
        [WILD] = {"Values far outside the training range",
                  .remedy = "taken for missing, with wider error bars"}};
    for (int64_t j = 0; j < x.columns && x.rows > 0; j++) {
        Matrix values = matrix_columns(out, j, 1);
        if (encoding_width(encoding, j) == 0) {
            matrix_fill(values, NAN);
            continue;
        }
        GivenColumn column;
        TRY(encoding_given_column(context, arena, encoding, x, levels, j, &column));
        TRY(levels_translate(context, column, encoding->levels[j], values));
        tally_column(encoding, j, values, column.name, tallies);
    }
    *mismatch =
        (mercer_mismatch){tallies[MISSING].cells, tallies[UNSEEN].cells, tallies[WILD].cells, ""};
    for (const Tally *tally = tallies; tally < tallies + TALLY_COUNT; tally++) {
        size_t used = strlen(mismatch->note);
        if (tally->cells)
            (void)snprintf(mismatch->note + used, sizeof mismatch->note - used,
                           "%s%s were %s: %" PRId64 " in %s.", used ? " " : "", tally->what,
                           tally->remedy, tally->cells, tally->columns.names);
    }
    return MERCER_OK;
}

mercer_status mercer_model_match(mercer_context *context, const mercer_model *model,
                                 const mercer_matrix *x, const mercer_levels *levels,
                                 const mercer_matrix *out, mercer_mismatch *mismatch) {
    REQUIRE(context, mismatch);
    TRY(model_check_columns(context, model, x));
    TRY(matrix_check_output(context, "out", out, x->rows, x->columns));
    if (!model->encoding)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the model has no encoding");
    Arena arena = {0};
    return arena_finish(&arena,
                        match(context, &arena, model->encoding, *x, levels, *out, mismatch));
}
