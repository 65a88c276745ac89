/* A table in LIBSVM's format has as many columns as its indices happen to need. These give it
 * those of the model or of another table, and leave any other kind of table alone. */
#ifndef MERCER_CLI_INDICES_H
#define MERCER_CLI_INDICES_H

#include "job.h"

void match_indices(Job *job, mercer_table *table);

/* If the table is in that format and no flag picks columns, asks for every feature, and the label
 * if wanted. That needs no list, which could be far larger than the data. */
bool request_all_indices(Job *job, const mercer_table *table, bool with_label,
                         mercer_table_request *request);

/* Gives both tables the indices that either has. */
void share_indices(Job *job, mercer_table *first, mercer_table *second);

#endif
