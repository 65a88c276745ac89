#include "matrices.h"

#include "columns.h"
#include "files.h"

static mercer_columns number_columns(Job *job, const mercer_table *table) {
    if (job->flags[FLAG_INPUTS])
        return listed_columns(job, table, FLAG_INPUTS);
    mercer_columns columns = other_columns(job, table, (mercer_table_request){0});
    if (mercer_table_has_labels(table) && columns.count > 1 && columns.indices[0] == 0)
        return (mercer_columns){columns.indices + 1, columns.count - 1};
    return columns;
}

static Similarities read_columns(Job *job, mercer_table *table, mercer_columns columns,
                                 bool keep_labels) {
    int64_t labels = keep_labels && mercer_table_has_labels(table);
    int64_t *all = allocate(job, columns.count + 1, sizeof *all);
    for (int64_t j = 0; j < columns.count; j++)
        all[labels + j] = columns.indices[j];
    mercer_table_request request = {.inputs = columns, .text = {all, labels}, .rounding = true};
    return (Similarities){read_table(job, table, request, true), column_names(job, table, columns),
                          column_names(job, table, (mercer_columns){all, labels + columns.count}),
                          labels};
}

Similarities read_square(Job *job, bool keep_labels) {
    mercer_table *table = open_table(job, 0);
    Similarities square = read_columns(job, table, number_columns(job, table), keep_labels);
    int64_t rows = square.rows.inputs.rows, columns = square.rows.inputs.columns;
    if (rows == columns)
        return square;
    const char *hint = "";
    if (columns == rows + 1)
        hint = format_text(job, "; if the first column holds labels, give -x 1-%" PRId64, rows);
    else if (rows == columns + 1 && !square.names)
        hint = "; if the first row holds names, give --header yes";
    fail(job, "%s is not a square matrix: it has %" PRId64 " row%s of %" PRId64 " number%s%s",
         mercer_table_name(table), rows, plural(rows), columns, plural(columns), hint);
}

Similarities read_new_rows(Job *job, const Similarities *square) {
    mercer_table *table = open_table(job, 1);
    int64_t count = square->rows.inputs.columns;
    mercer_columns columns =
        square->names && mercer_table_column_names(table)
            ? named_columns(job, table, square->names, count, "a column of the matrix")
            : number_columns(job, table);
    if (columns.count != count)
        fail(job,
             "%s has %" PRId64 " number%s in a row, but needs one for each of the %" PRId64
             " rows of %s",
             mercer_table_name(table), columns.count, plural(columns.count), count,
             mercer_table_name(job->tables[0]));
    return read_columns(job, table, columns, true);
}
