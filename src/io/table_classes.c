/* A column of labels as classes. */
#include "base/number.h"
#include "base/words.h"
#include "io/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Label {
    double number; /* NaN for a word */
    const char *text;
    int64_t row;
} Label;

static int compare_classes(const Label *a, const Label *b) {
    if (isnan(a->number) && isnan(b->number))
        return words_compare_loosely(a->text, b->text);
    return isnan(a->number) || a->number > b->number ? 1 : a->number == b->number ? 0 : -1;
}

static int compare_spellings(const void *first, const void *second) {
    const Label *a = first, *b = second;
    int order = compare_classes(a, b);
    return order ? order : words_compare_exactly(a->text, b->text);
}

/* Passes one class of the sorted labels, and gives its commonest spelling. */
static const char *pass_class(const Label **next, const Label *end) {
    const Label *first = *next, *commonest = first, *run = first, *label = first;
    for (int64_t most = 0; label < end && compare_classes(first, label) == 0; label++) {
        run = compare_spellings(run, label) == 0 ? run : label;
        if (label - run > most) {
            most = label - run;
            commonest = run;
        }
    }
    *next = label;
    return commonest->text;
}

/* Whole numbers that float64 cannot tell apart count as words. */
static mercer_status sort_labels(mercer_context *context, Arena *scratch, const mercer_table *table,
                                 Matrix y, Label *labels) {
    const char *text = table->labels.bytes;
    for (int64_t i = 0; i < y.rows; i++) {
        double number = matrix_get(y, i, 0);
        char spelled[NUMBER_CAPACITY];
        if (!text)
            number_format(number, spelled);
        labels[i] = (Label){fabs(number) < 0x1p53 ? number : NAN, .row = i};
        TRY(words_tidy(context, scratch, text ? text : spelled, &labels[i].text));
        text = text ? text + strlen(text) + 1 : NULL;
    }
    qsort(labels, (size_t)y.rows, sizeof *labels, compare_spellings);
    return MERCER_OK;
}

static mercer_status find_classes(mercer_context *context, Arena *scratch, mercer_table *table,
                                  Matrix y, mercer_classes *classes) {
    Label *labels;
    const char **names;
    double *values;
    ALLOCATE(context, scratch, labels, y.rows);
    ALLOCATE(context, &table->arena, names, y.rows);
    ALLOCATE(context, &table->arena, values, y.rows);
    TRY(sort_labels(context, scratch, table, y, labels));
    bool words = y.rows > 0 && isnan(labels[y.rows - 1].number);
    int64_t count = 0;
    for (const Label *label = labels, *next = labels; label < labels + y.rows; count++) {
        values[count] = label->number;
        TRY(table_copy_text(context, table, pass_class(&next, labels + y.rows), &names[count]));
        for (; label < next; label++)
            matrix_set(y, label->row, 0, words ? (double)count : label->number);
    }
    *classes = (mercer_classes){names, count, words ? NULL : values};
    return MERCER_OK;
}

mercer_status mercer_table_classes(mercer_context *context, mercer_table *table,
                                   const mercer_table_rows *rows, mercer_classes *classes) {
    REQUIRE(context, table);
    REQUIRE(context, rows);
    REQUIRE(context, classes);
    if (rows->targets.columns != 1)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "classes come from one target, but %" PRId64 " were read from %s",
                    rows->targets.columns, table->source.name);
    Arena scratch = {0};
    return arena_finish(&scratch, find_classes(context, &scratch, table, rows->targets, classes));
}
