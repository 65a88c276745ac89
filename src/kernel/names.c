#include "kernel/names.h"

#include "kernel/scanner.h"

#include <stdlib.h>
#include <string.h>

enum {
    LISTED_BYTES = 700 /* of a message, before a list of columns is cut short */
};

typedef int (*Comparison)(const void *, const void *);

static Word trim(const char *name) {
    Word word = {name + strspn(name, " \t"), 0};
    word.length = strlen(word.start);
    while (word.length > 0 && strchr(" \t", word.start[word.length - 1]))
        word.length--;
    return word;
}

/* tolower would follow the locale. */
static int lower_case(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static int compare_loosely(const void *left, const void *right) {
    Word a = trim(((const Column *)left)->name);
    Word b = trim(((const Column *)right)->name);
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    int order = 0;
    for (size_t i = 0; i < a.length && order == 0; i++)
        order = lower_case(a.start[i]) - lower_case(b.start[i]);
    return order;
}

/* A refinement of the loose order, so that one sorted array serves both searches. */
static int compare_exactly(const void *left, const void *right) {
    int order = compare_loosely(left, right);
    return order ? order : strcmp(((const Column *)left)->name, ((const Column *)right)->name);
}

static mercer_status sort_names(mercer_context *context, Arena *arena, NameIndex *index) {
    ALLOCATE(context, arena, index->sorted, index->count);
    for (int64_t j = 0; j < index->count; j++) {
        if (!index->names[j])
            return FAIL(context, MERCER_INVALID_ARGUMENT, "column_names[%" PRId64 "] is NULL", j);
        index->sorted[j] = (Column){index->names[j], j};
    }
    qsort(index->sorted, (size_t)index->count, sizeof(Column), compare_exactly);
    return MERCER_OK;
}

static mercer_status refuse_unknown(mercer_context *context, const NameIndex *index,
                                    const char *name) {
    context_set_message(context, "the kernel reads the column '%.*s', but the columns are",
                        shown_length(name, strlen(name)), name);
    for (int64_t j = 0; j < index->count; j++) {
        if (strlen(context->message) > LISTED_BYTES)
            return FAIL(context, MERCER_INVALID_ARGUMENT, "%s and %" PRId64 " more",
                        context->message, index->count - j);
        const char *known = index->names[j];
        context_set_message(context, "%s%s '%.*s'", context->message, j ? "," : "",
                            shown_length(known, strlen(known)), known);
    }
    return MERCER_INVALID_ARGUMENT;
}

/* Another column that compares equal to a sorted one, or NULL. */
static const Column *find_twin(const NameIndex *index, const Column *match, Comparison compare) {
    if (match > index->sorted && compare(match - 1, match) == 0)
        return match - 1;
    if (match + 1 < index->sorted + index->count && compare(match + 1, match) == 0)
        return match + 1;
    return NULL;
}

mercer_status names_find(mercer_context *context, Arena *arena, NameIndex *index, Column *column) {
    if (!index->sorted)
        TRY(sort_names(context, arena, index));
    const Comparison comparisons[] = {compare_exactly, compare_loosely};
    for (int i = 0; i < 2; i++) {
        const Column *match =
            bsearch(column, index->sorted, (size_t)index->count, sizeof(Column), comparisons[i]);
        if (!match)
            continue;
        const Column *twin = find_twin(index, match, comparisons[i]);
        if (twin)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the name '%.*s' fits both column %" PRId64 " and column %" PRId64
                        " (counting from 0): choose one by its index",
                        shown_length(column->name, strlen(column->name)), column->name,
                        min_int64(match->index, twin->index), max_int64(match->index, twin->index));
        column->index = match->index;
        return MERCER_OK;
    }
    return refuse_unknown(context, index, column->name);
}
