/* Inputs with words in them. A column may show its first word on its last line, so numbers are
 * read as numbers throughout, and those among words are spelled out again at the end. */
#include "base/number.h"
#include "base/state.h"
#include "io/table.h"

#include <math.h>

typedef struct Vocabulary {
    json_t *levels; /* from each text to its number */
    const char *first_word;
} Vocabulary;

typedef struct WordCell {
    int64_t row;
    int32_t input, level;
} WordCell;

static mercer_status find_level(mercer_context *context, json_t *levels, const char *text,
                                int32_t *level) {
    const json_t *known = json_object_get(levels, text);
    json_int_t number = known ? json_integer_value(known) : (json_int_t)json_object_size(levels);
    if (!known &&
        (number == INT32_MAX || json_object_set_new_nocheck(levels, text, json_integer(number))))
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    *level = (int32_t)number;
    return MERCER_OK;
}

bool table_has_words(const mercer_table *table, int64_t input) {
    return table->vocabularies && table->vocabularies[input].levels;
}

mercer_status table_add_word(mercer_context *context, mercer_table *table, int64_t input_count,
                             int64_t row, int64_t input, const char *word) {
    if (!table->vocabularies)
        ALLOCATE(context, &table->arena, table->vocabularies, input_count);
    Vocabulary *vocabulary = &table->vocabularies[input];
    if (!vocabulary->levels) {
        TRY(table_copy_text(context, table, context->message, &vocabulary->first_word));
        vocabulary->levels = json_object();
        TRY(adopt_json(context, &table->arena, vocabulary->levels));
    }
    WordCell cell = {row, (int32_t)input, 0};
    TRY(find_level(context, vocabulary->levels, word, &cell.level));
    return buffer_append(context, &table->words, &cell, sizeof cell);
}

static mercer_status number_column(mercer_context *context, Arena *arena, Vocabulary vocabulary,
                                   Matrix column, mercer_levels *levels) {
    for (int64_t i = 0; i < column.rows; i++) {
        if (isnan(matrix_get(column, i, 0)))
            continue;
        char text[NUMBER_CAPACITY];
        int32_t level;
        number_format(matrix_get(column, i, 0), text);
        TRY(find_level(context, vocabulary.levels, text, &level));
        matrix_set(column, i, 0, level);
    }
    const char **names, *name;
    const json_t *level;
    int64_t count = (int64_t)json_object_size(vocabulary.levels);
    ALLOCATE(context, arena, names, count);
    json_object_foreach(vocabulary.levels, name, level) {
        names[json_integer_value(level)] = name;
    }
    *levels = (mercer_levels){names, count, .first_word = vocabulary.first_word};
    return MERCER_OK;
}

mercer_status table_number_levels(mercer_context *context, mercer_table *table, Matrix inputs,
                                  const mercer_levels **levels) {
    if (!table->vocabularies)
        return MERCER_OK;
    mercer_levels *all;
    ALLOCATE(context, &table->arena, all, inputs.columns);
    for (int64_t j = 0; j < inputs.columns; j++)
        if (table_has_words(table, j))
            TRY(number_column(context, &table->arena, table->vocabularies[j],
                              matrix_columns(inputs, j, 1), &all[j]));
    const WordCell *cells = (const WordCell *)table->words.bytes;
    for (size_t k = 0; k < table->words.size / sizeof *cells; k++)
        matrix_set(inputs, cells[k].row, cells[k].input, cells[k].level);
    *levels = all;
    return MERCER_OK;
}
