/* Runs of clean lines, read on several threads straight from the text. Any line that needs
 * judgement or a message is left to the reader of single rows, so this only ever adds speed. */
#ifndef MERCER_IO_BULK_H
#define MERCER_IO_BULK_H

#include "io/table.h"

typedef struct Bulk {
    mercer_table *table;
    int64_t input_count, target_count;
    int64_t *slots; /* each column's place among the inputs then targets; NULL if unsuited */
    size_t span;    /* how many bytes to try next */
    int64_t most_span;
    const char *limit; /* of the text in hand */
    char mark;
    int64_t pause, delay; /* rows until the next try, and the pause after another failure */
} Bulk;

mercer_status bulk_start(mercer_context *context, mercer_table *table,
                         const mercer_table_request *request, Bulk *bulk);

/* Reads *count rows, perhaps none, to follow the `kept` rows in the table's buffers. Until the
 * decimal mark is known, `mark` is 0 and only numbers without one are clean. */
mercer_status bulk_read(mercer_context *context, Bulk *bulk, char mark, int64_t kept,
                        int64_t *count);

#endif
