/* The inside of a table. */
#ifndef MERCER_IO_TABLE_H
#define MERCER_IO_TABLE_H

#include "base/matrix.h"
#include "io/digits.h"
#include "io/libsvm_data.h"
#include "io/npy.h"
#include "io/record.h"

enum {
    MAX_NOTES = 2,
    NOTE_CAPACITY = 128
};

/* Where the table lies in a text file. Columns with neither a name nor values are not part of it,
 * so a row's cells can outnumber the columns. */
typedef struct Layout {
    mercer_delimiter delimiter;
    int64_t *cells;  /* for each column, its place in a row */
    int64_t *blanks; /* the places before the last column that must stay empty */
    int64_t blank_count;
} Layout;

typedef struct NamedColumn {
    const char *name;
    int64_t column;
} NamedColumn;

struct mercer_table {
    Arena arena;
    mercer_table_options options;
    Source source;
    Record record;
    Layout layout;
    Npy npy; /* has no columns for a text file */

    bool is_libsvm;
    LibsvmRows libsvm;
    int64_t index_base;

    int64_t column_count;
    const char **names;
    NamedColumn *sorted_names;
    bool has_index, starts_with_words, was_read;
    char notes[MAX_NOTES][NOTE_CAPACITY];
    int note_count;

    Digits digits;
    Buffer inputs, targets, weights, text, groups;
    Buffer labels;                   /* the target as written, if it may be classes */
    Buffer words;                    /* where the inputs hold words */
    struct Vocabulary *vocabularies; /* one for each input, from the first word on */
};

/* Finds the layout, the columns and their names, and leaves the source at the first row. */
mercer_status table_find_layout(mercer_context *context, mercer_table *table);

/* Reads the whole file if it is in LIBSVM's format, and otherwise leaves the source as it was. */
mercer_status table_try_libsvm(mercer_context *context, mercer_table *table);

mercer_status table_read_libsvm(mercer_context *context, mercer_table *table,
                                const mercer_table_request *request, mercer_table_rows *rows);

/* Readies mercer_table_find. */
mercer_status table_sort_names(mercer_context *context, mercer_table *table);

mercer_status table_copy_text(mercer_context *context, mercer_table *table, const char *text,
                              const char **copy);

/* Whether an input has had a word in it. */
bool table_has_words(const mercer_table *table, int64_t input);

/* Records a word among the inputs. For an input's first, the context's message is kept as the
 * complaint if that input must hold numbers. */
mercer_status table_add_word(mercer_context *context, mercer_table *table, int64_t input_count,
                             int64_t row, int64_t input, const char *word);

/* Turns each input with a word in it into level numbers. */
mercer_status table_number_levels(mercer_context *context, mercer_table *table, Matrix inputs,
                                  const mercer_levels **levels);

#endif
