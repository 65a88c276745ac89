/* The rows of delimited text, split into cells. Blank rows and comments are passed over. */
#ifndef MERCER_IO_RECORD_H
#define MERCER_IO_RECORD_H

#include "io/source.h"

#include <csv.h>
#include <mercer/table.h>

enum {
    MAX_COLUMNS = 1000000,
    MAX_CELL_BYTES = 1 << 20
};

/* Start as `Record record = {0}`. */
typedef struct Record {
    struct csv_parser parser;
    bool spaced;          /* runs of blanks separate the cells */
    Buffer text, offsets; /* the cells, each ending in a NUL, and where each starts */
    int64_t count;        /* of cells; 0 at the end of the file */
    int64_t filled;       /* of cells up to the last that is not empty */
    size_t longest;
    bool complete;
    int64_t line;         /* where the row starts */
    int64_t comment_line; /* the last comment between the row before and this one, or 0 */
} Record;

/* Starts afresh with a delimiter other than MERCER_DELIMITER_AUTO. */
void record_start(Record *record, mercer_delimiter delimiter);

mercer_status record_next(mercer_context *context, Source *source, Record *record);

/* Reads the next line, which is a comment, as a row. */
mercer_status record_from_comment(mercer_context *context, Source *source, Record *record);

/* Without its quotes and the blanks around it. Cells past the last are empty. */
static inline const char *record_cell(const Record *record, int64_t index) {
    if (index >= record->count)
        return "";
    return record->text.bytes + ((const uint32_t *)record->offsets.bytes)[index];
}

void record_release(Record *record);

#endif
