#include "columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMES_SHOWN = 12
};

/* A list under construction, in which no column can be twice. */
typedef struct List {
    int64_t *indices, count;
    bool *has;
} List;

static List start_list(Job *job, const mercer_table *table) {
    int64_t width = mercer_table_column_count(table);
    return (List){allocate(job, width, sizeof(int64_t)), 0, allocate(job, width, sizeof(bool))};
}

static void add(Job *job, const mercer_table *table, List *list, int64_t column) {
    const char *const *names = mercer_table_column_names(table);
    if (list->has[column])
        fail(job, "%s: column %s is used twice; see -x and -y", mercer_table_name(table),
             names ? format_text(job, "'%s'", names[column])
                   : format_text(job, "%" PRId64, column));
    list->has[column] = true;
    list->indices[list->count++] = column;
}

static List list_numbers(Job *job, const mercer_table *table, mercer_table_request request) {
    const mercer_columns parts[] = {request.inputs, request.targets, request.weights,
                                    request.groups};
    List list = start_list(job, table);
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
        for (int64_t j = 0; j < parts[k].count; j++)
            if (parts[k].indices[j] >= 0)
                add(job, table, &list, parts[k].indices[j]);
    return list;
}

static _Noreturn void fail_to_find(Job *job, const mercer_table *table, const char *name,
                                   const char *role) {
    const char *const *names = mercer_table_column_names(table);
    int64_t width = mercer_table_column_count(table);
    const char *known = names ? "" : format_text(job, " 0 to %" PRId64 ", unnamed", width - 1);
    for (int64_t j = 0; names && j < width && j < NAMES_SHOWN; j++)
        known = format_text(job, "%s%s '%s'", known, j ? "," : "", names[j]);
    fail(job, "%s has no column '%s' (%s); its columns are%s%s", mercer_table_name(table), name,
         role, known, names && width > NAMES_SHOWN ? ", ..." : "");
}

static bool add_named(Job *job, const mercer_table *table, List *list, const char *name) {
    int64_t column = -1;
    check(job, mercer_table_find(job->context, table, name, &column));
    if (column >= 0)
        add(job, table, list, column);
    return column >= 0;
}

/* Adds an index such as 3, or a range such as 0-7. */
static bool add_numbered(Job *job, const mercer_table *table, List *list, const char *item) {
    char *end = NULL;
    item += strspn(item, " ");
    int64_t first = strtoll(item, &end, 10), last = first;
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        last = strtoll(end + 1, &end, 10);
    if (!isdigit((unsigned char)*item) || end[strspn(end, " ")] || first > last ||
        last >= mercer_table_column_count(table))
        return false;
    for (int64_t column = first; column <= last; column++)
        add(job, table, list, column);
    return true;
}

mercer_columns listed_columns(Job *job, const mercer_table *table, FlagId flag) {
    const char *text = job->flags[flag];
    if (!text)
        return (mercer_columns){0};
    List list = start_list(job, table);
    /* A single name may have commas in it. */
    bool is_one_name = *text && add_named(job, table, &list, text);
    for (char *rest = is_one_name ? NULL : format_text(job, "%s", text); rest;) {
        const char *item = strsep(&rest, ",");
        if (!*item ||
            (!add_named(job, table, &list, item) && !add_numbered(job, table, &list, item)))
            fail_to_find(job, table, item, format_text(job, "given in --%s", FLAGS[flag].name));
    }
    return (mercer_columns){list.indices, list.count};
}

mercer_columns other_columns(Job *job, const mercer_table *table, mercer_table_request request) {
    List used = list_numbers(job, table, request), others = start_list(job, table);
    for (int64_t j = mercer_table_has_index(table); j < mercer_table_column_count(table); j++)
        if (!used.has[j])
            add(job, table, &others, j);
    return (mercer_columns){others.indices, others.count};
}

mercer_columns input_columns(Job *job, const mercer_table *table, mercer_table_request request) {
    if (job->flags[FLAG_INPUTS])
        return listed_columns(job, table, FLAG_INPUTS);
    mercer_columns inputs = other_columns(job, table, request);
    if (mercer_table_is_libsvm(table) && inputs.count && !request.targets.count)
        inputs.count--; /* the labels */
    if (inputs.count == 0)
        fail(job, "%s has no columns left to be inputs; if it has more, give --delimiter",
             mercer_table_name(table));
    if (mercer_table_has_index(table))
        note(job, "%s: column 0 has no name, so it is taken for row labels; -x can include it",
             mercer_table_name(table));
    return inputs;
}

mercer_columns named_columns(Job *job, const mercer_table *table, const char *const *names,
                             int64_t count, const char *role) {
    List list = start_list(job, table);
    for (int64_t j = 0; j < count; j++)
        if (!add_named(job, table, &list, names[j]) && role)
            fail_to_find(job, table, names[j], role);
    return (mercer_columns){list.indices, list.count};
}

const char *const *column_names(Job *job, const mercer_table *table, mercer_columns columns) {
    const char *const *all = mercer_table_column_names(table);
    if (!all)
        return NULL;
    const char **names = allocate(job, columns.count, sizeof *names);
    for (int64_t j = 0; j < columns.count; j++)
        names[j] = all[columns.indices[j]];
    return names;
}

void check_distinct(Job *job, const mercer_table *table, mercer_table_request request) {
    (void)list_numbers(job, table, request);
}
