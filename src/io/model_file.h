/* A state as the bytes of a model file, which docs/model-file.md describes. */
#ifndef MERCER_IO_MODEL_FILE_H
#define MERCER_IO_MODEL_FILE_H

#include "base/state.h"

#include <stdio.h>

typedef struct Bytes {
    const void *data;
    size_t size;
} Bytes;

/* A file is its pieces, end to end: the header, then the state's own arrays. */
typedef struct ModelFile {
    Bytes pieces[1 + STATE_MAX_ARRAYS];
    int piece_count;
    size_t size;
} ModelFile;

/* Builds the header in the arena. The checksum is left at 0, which saves a pass over the arrays,
 * unless `sealed`. */
mercer_status model_file_lay_out(mercer_context *context, Arena *arena, const State *state,
                                 bool sealed, ModelFile *file);

/* Reads a file into an empty state. `size` is the stream's, or ANY_SIZE for a pipe. */
mercer_status model_file_read(mercer_context *context, FILE *stream, int64_t size, State *state);

#endif
