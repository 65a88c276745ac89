/* Finding columns by name. Names are sorted loosely and then exactly, so that the matches of
 * either kind lie together. */
#include "base/words.h"
#include "io/cell.h"
#include "io/table.h"

#include <stdlib.h>
#include <string.h>

static int compare_columns(const void *first, const void *second) {
    const NamedColumn *a = first, *b = second;
    int order = words_compare_exactly(a->name, b->name);
    return order ? order : (a->column > b->column) - (a->column < b->column);
}

mercer_status table_sort_names(mercer_context *context, mercer_table *table) {
    if (!table->names)
        return MERCER_OK;
    ALLOCATE(context, &table->arena, table->sorted_names, table->column_count);
    for (int64_t j = 0; j < table->column_count; j++)
        table->sorted_names[j] = (NamedColumn){table->names[j], j};
    qsort(table->sorted_names, (size_t)table->column_count, sizeof(NamedColumn), compare_columns);
    return MERCER_OK;
}

static mercer_status search(mercer_context *context, const mercer_table *table, const char *name,
                            int (*compare)(const char *, const char *), int64_t *column) {
    const NamedColumn *sorted = table->sorted_names;
    int64_t low = 0;
    for (int64_t high = table->column_count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (compare(sorted[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == table->column_count || compare(sorted[low].name, name) != 0)
        return MERCER_OK;
    if (low + 1 < table->column_count && compare(sorted[low + 1].name, name) == 0)
        return FAIL(context, MERCER_BAD_FILE,
                    "%s: columns %" PRId64 " and %" PRId64 " are both named '%.*s'; rename one, "
                    "or choose columns by index with -x and -y",
                    table->source.name, sorted[low].column, sorted[low + 1].column,
                    cell_excerpt(name), name);
    *column = sorted[low].column;
    return MERCER_OK;
}

mercer_status mercer_table_find(mercer_context *context, const mercer_table *table,
                                const char *name, int64_t *column) {
    REQUIRE(context, table);
    REQUIRE(context, name);
    REQUIRE(context, column);
    *column = -1;
    if (!table->names)
        return MERCER_OK;
    TRY(search(context, table, name, words_compare_exactly, column));
    return *column >= 0 ? MERCER_OK : search(context, table, name, words_compare_loosely, column);
}
