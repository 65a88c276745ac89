/* The table that a model makes of a table: a row for each row, and for each quantity a column for
 * each target. */
#ifndef MERCER_CLI_RESULTS_H
#define MERCER_CLI_RESULTS_H

#include "job.h"

typedef struct Results {
    mercer_table_rows rows; /* of the second operand, matched to the model */
    const char **header;
    int64_t kept, named; /* columns copied in front, and those of `numbers` that have a name */
    mercer_matrix numbers;
} Results;

/* Reads the table, and makes room for this many quantities. The job has its model. */
Results begin_results(Job *job, int64_t quantities);

/* Names the next quantity, and gives its columns. */
mercer_matrix add_quantity(Job *job, Results *results, const char *name);

/* What a column or target is called in a header: its name, or else its place. */
const char *header_name(Job *job, const char *const *names, int64_t index);

void write_results(Job *job, const Results *results);

#endif
