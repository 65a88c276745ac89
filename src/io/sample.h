/* What the first rows of a text file look like. */
#ifndef MERCER_IO_SAMPLE_H
#define MERCER_IO_SAMPLE_H

#include "io/table.h"

enum {
    SAMPLE_ROWS = 200
};

typedef struct SampledRow {
    int64_t line, comment_line, count, filled; /* as in Record */
    int64_t numbers, words;                    /* how many cells are of each kind */
    int64_t misfits;                           /* words in columns of numbers */
    int64_t integers;
    bool ascending; /* each number is larger than the one before */
    bool counting;  /* the numbers are 0, 1, 2, ... */
} SampledRow;

typedef struct Sample {
    SampledRow rows[SAMPLE_ROWS];
    int count;
    int64_t width;  /* the usual `filled` of a row with numbers */
    int64_t widest; /* the largest `filled` */
    int *leaning;   /* for each place up to `widest`: its numbers less its words */
    int *last_row;  /* and the last row in which it is not empty, or -1 */
} Sample;

/* Chooses the layout's delimiter, and samples the rows with it. */
mercer_status sample_take(mercer_context *context, mercer_table *table, Sample *sample);

#endif
