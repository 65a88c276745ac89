/* Choosing a table's columns: as the user lists them, or to suit a model. */
#ifndef MERCER_CLI_COLUMNS_H
#define MERCER_CLI_COLUMNS_H

#include "job.h"

/* The columns that a flag lists; none if it was not given. */
mercer_columns listed_columns(Job *job, const mercer_table *table, FlagId flag);

/* The columns in none of the request's lists of numbers, less a column of row labels. */
mercer_columns other_columns(Job *job, const mercer_table *table, mercer_table_request request);

/* Those that -x lists, or else the other columns. */
mercer_columns input_columns(Job *job, const mercer_table *table, mercer_table_request request);

/* The columns with these names. A missing one is an error if `role` says what it is for. */
mercer_columns named_columns(Job *job, const mercer_table *table, const char *const *names,
                             int64_t count, const char *role);

/* NULL if the table has no header. */
const char *const *column_names(Job *job, const mercer_table *table, mercer_columns columns);

/* Fails if a column of numbers is in the request twice. */
void check_distinct(Job *job, const mercer_table *table, mercer_table_request request);

/* Names that record where the columns of a file without a header were: "column 3 of 9". */
const char *const *position_names(Job *job, const mercer_table *table, mercer_columns columns);

/* The position that such a name records, or -1. */
int64_t named_position(const char *name, int64_t *width);

/* The model's inputs, and its targets if wanted, beside the columns to keep as text. */
mercer_table_request match_model(Job *job, const mercer_table *table, bool with_targets);

/* The columns of the second table that correspond to those chosen in the first. */
mercer_columns match_second(Job *job, const mercer_table *first, mercer_columns chosen,
                            const mercer_table *second);

#endif
