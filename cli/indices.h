/* A table in LIBSVM's format has as many columns as its indices happen to need. These give it
 * those of the model or of another table, and leave any other kind of table alone. */
#ifndef MERCER_CLI_INDICES_H
#define MERCER_CLI_INDICES_H

#include "job.h"

void match_indices(Job *job, mercer_table *table);

/* Gives both tables the indices that either has. */
void share_indices(Job *job, mercer_table *first, mercer_table *second);

#endif
