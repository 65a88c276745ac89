/* Tables of similarities, which may have a header and a column of labels. */
#ifndef MERCER_CLI_MATRICES_H
#define MERCER_CLI_MATRICES_H

#include "job.h"

typedef struct Similarities {
    mercer_table_rows rows;    /* the numbers are its inputs, and the labels its text */
    const char *const *names;  /* of the numbers' columns, or NULL */
    const char *const *header; /* the same, after that of the labels if they were kept */
    int64_t label_count;       /* 0 or 1 */
} Similarities;

/* Reads the first operand, and fails unless it is square. */
Similarities read_square(Job *job, bool keep_labels);

/* Reads the second operand: new rows' similarities to the rows of the square. */
Similarities read_new_rows(Job *job, const Similarities *square);

#endif
