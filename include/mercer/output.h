/* Files that appear whole or not at all. */
#ifndef MERCER_OUTPUT_H
#define MERCER_OUTPUT_H

#include <mercer/context.h>

typedef struct mercer_output mercer_output;

/* Starts a replacement for `path`, which stays as it is until the commit. "-" is standard output;
 * that, a pipe or a device is written directly. */
MERCER_API mercer_status mercer_output_open(mercer_context *context, const char *path,
                                            mercer_output **output);

MERCER_API mercer_status mercer_output_write(mercer_context *context, mercer_output *output,
                                             const void *bytes, size_t size);

/* Flushes the bytes to disk and puts them in place in one step. */
MERCER_API mercer_status mercer_output_commit(mercer_context *context, mercer_output *output);

/* Discards whatever was not committed. */
MERCER_API void mercer_output_destroy(mercer_output *output);

#endif
