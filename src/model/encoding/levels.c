#include "model/encoding/levels.h"

#include "base/number.h"
#include "base/words.h"
#include "io/cell.h"
#include "io/date.h"

#include <math.h>
#include <stdlib.h>

enum {
    FEW_LEVELS = 12
};

/* What one text means. A number has one spelling, so that 01 and 1.0 are the same level. */
typedef struct Meaning {
    CellKind kind;
    double value;
    const char *text;
    int64_t rows; /* that have weight */
} Meaning;

static mercer_status interpret(mercer_context *context, Arena *arena, const char *text,
                               Meaning *meaning) {
    REQUIRE(context, text);
    TRY(words_tidy(context, arena, text, &meaning->text));
    meaning->kind = cell_parse(meaning->text, '.', false, &meaning->value);
    if (meaning->kind != CELL_NUMBER)
        return MERCER_OK;
    char *spelling;
    ALLOCATE(context, arena, spelling, NUMBER_CAPACITY);
    number_format(meaning->value, spelling);
    meaning->text = spelling;
    return MERCER_OK;
}

static mercer_status interpret_all(mercer_context *context, Arena *arena, GivenColumn column,
                                   const double *weights, Meaning **meanings) {
    ALLOCATE(context, arena, *meanings, column.levels.count);
    for (int64_t k = 0; k < column.levels.count; k++)
        TRY(interpret(context, arena, column.levels.names[k], &(*meanings)[k]));
    for (int64_t i = 0; i < column.values.rows; i++) {
        double level = matrix_get(column.values, i, 0);
        if (isnan(level))
            continue;
        if (!(level >= 0 && level < (double)column.levels.count && level == floor(level)))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "column '%s' has %" PRId64 " levels, but row %" PRId64
                        " (counting from 0) holds %g",
                        column.name, column.levels.count, i, level);
        (*meanings)[(int64_t)level].rows += !weights || weights[i] > 0;
    }
    return MERCER_OK;
}

static bool is_word(Meaning meaning) {
    return meaning.kind == CELL_TEXT || meaning.kind == CELL_INFINITE;
}

/* 1 for true, 0 for false, and NaN for any other text. */
static double truth_of(const char *text) {
    return words_compare_loosely(text, "true") == 0    ? 1
           : words_compare_loosely(text, "false") == 0 ? 0
                                                       : NAN;
}

static mercer_status refuse_word(mercer_context *context, GivenColumn column, int64_t row) {
    if (column.levels.first_word)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s", column.levels.first_word);
    const char *word = column.levels.names[(int64_t)matrix_get(column.values, row, 0)];
    return FAIL(context, MERCER_INVALID_ARGUMENT,
                "column '%s' must hold finite numbers, but row %" PRId64
                " (counting from 0) has '%.*s'",
                column.name, row, cell_excerpt(word), word);
}

/* Among the spellings of a level, the commonest comes first. */
static int compare_meanings(const void *first, const void *second) {
    const Meaning *a = first, *b = second;
    int order = words_compare_loosely(a->text, b->text);
    order = order ? order : (a->rows < b->rows) - (a->rows > b->rows);
    return order ? order : words_compare_exactly(a->text, b->text);
}

/* Leaves one meaning for each level in use, and returns their number. */
static int64_t merge(Meaning *meanings, int64_t count) {
    qsort(meanings, (size_t)count, sizeof *meanings, compare_meanings);
    int64_t kept = 0;
    for (const Meaning *next = meanings; next < meanings + count; next++) {
        if (next->kind == CELL_MISSING || next->rows == 0)
            continue;
        if (kept && words_compare_loosely(meanings[kept - 1].text, next->text) == 0)
            meanings[kept - 1].rows += next->rows;
        else
            meanings[kept++] = *next;
    }
    return kept;
}

typedef struct Census {
    int64_t words, numbers, truths, rows, word_rows;
} Census;

/* Doors of 2, 3, 4 and "more" are levels. Measurements with a few "failed" among them are not. */
static bool reads_as_levels(Census census) {
    if (census.numbers == 0)
        return true;
    return census.word_rows > 1 && 10 * census.word_rows >= census.rows &&
           (census.numbers <= FEW_LEVELS / 2 || census.words > census.numbers);
}

static bool are_dates(const Meaning *meanings, int64_t count) {
    for (const Meaning *meaning = meanings; meaning < meanings + count; meaning++)
        if (meaning->kind != CELL_MISSING && meaning->rows > 0 && isnan(date_parse(meaning->text)))
            return false;
    return true;
}

mercer_status levels_learn(mercer_context *context, Arena *arena, GivenColumn column,
                           const double *weights, mercer_levels *learned, bool *identifier) {
    Meaning *meanings;
    TRY(interpret_all(context, arena, column, weights, &meanings));
    int64_t count = merge(meanings, column.levels.count);
    if (!column.levels.declared && are_dates(meanings, count))
        return MERCER_OK;
    Census census = {0};
    for (const Meaning *level = meanings; level < meanings + count; level++) {
        *(is_word(*level) ? &census.words : &census.numbers) += 1;
        census.word_rows += is_word(*level) ? level->rows : 0;
        census.truths += !isnan(truth_of(level->text));
        census.rows += level->rows;
    }
    if (count == census.truths || !(column.levels.declared || reads_as_levels(census)))
        return MERCER_OK;
    *identifier = count > FEW_LEVELS ? 2 * count >= census.rows : count > 2 && count == census.rows;
    if (*identifier)
        return MERCER_OK;
    if (count > MAX_LEVELS)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "column '%s' has %" PRId64 " levels, but the limit is %d: merge the rare ones, "
                    "or leave the column out",
                    column.name, count, MAX_LEVELS);
    const char **names;
    ALLOCATE(context, arena, names, count);
    for (int64_t k = 0; k < count; k++)
        names[k] = meanings[k].text;
    *learned = (mercer_levels){.names = names, .count = count};
    return MERCER_OK;
}

static int compare_with_name(const void *text, const void *name) {
    return words_compare_loosely(text, *(const char *const *)name);
}

static double find_level(mercer_levels learned, const char *text) {
    const char *const *found = (const char *const *)bsearch(
        text, (const void *)learned.names, (size_t)learned.count, sizeof text, compare_with_name);
    return found ? (double)(found - learned.names) : UNSEEN_LEVEL;
}

static mercer_status translate_texts(mercer_context *context, Arena *arena, GivenColumn column,
                                     mercer_levels learned, Matrix out) {
    Meaning *meanings;
    TRY(interpret_all(context, arena, column, NULL, &meanings));
    /* A date among numbers is a spreadsheet's slip, and no number. */
    bool dated = !learned.count;
    for (int64_t k = 0; k < column.levels.count; k++)
        dated &= meanings[k].kind != CELL_NUMBER;
    for (Meaning *meaning = meanings; meaning < meanings + column.levels.count; meaning++)
        if (meaning->kind == CELL_MISSING)
            meaning->value = NAN;
        else if (learned.count)
            meaning->value = find_level(learned, meaning->text);
        else if (!isnan(truth_of(meaning->text)))
            *meaning = (Meaning){CELL_NUMBER, .value = truth_of(meaning->text)};
        else if (dated && !isnan(date_parse(meaning->text))) {
            *meaning = (Meaning){CELL_NUMBER, .value = date_parse(meaning->text)};
            column.levels.first_word = NULL; /* which may be this one */
        }
    for (int64_t i = 0; i < out.rows; i++) {
        double level = matrix_get(column.values, i, 0);
        if (!isnan(level) && !learned.count && is_word(meanings[(int64_t)level]))
            return refuse_word(context, column, i);
        matrix_set(out, i, 0, isnan(level) ? level : meanings[(int64_t)level].value);
    }
    return MERCER_OK;
}

mercer_status levels_translate(mercer_context *context, GivenColumn column, mercer_levels learned,
                               Matrix out) {
    Arena arena = {0};
    if (column.levels.names)
        return arena_finish(&arena, translate_texts(context, &arena, column, learned, out));
    for (int64_t i = 0; i < out.rows; i++) {
        double value = matrix_get(column.values, i, 0);
        if (learned.count && !isnan(value)) {
            char text[NUMBER_CAPACITY];
            number_format(value, text);
            value = find_level(learned, text);
        }
        matrix_set(out, i, 0, value);
    }
    return MERCER_OK;
}
