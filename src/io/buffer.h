/* Bytes that grow, within the context's memory budget. Start as `Buffer buffer = {0}`. */
#ifndef MERCER_IO_BUFFER_H
#define MERCER_IO_BUFFER_H

#include "base/context.h"

typedef struct Buffer {
    char *bytes;
    size_t size, capacity;
} Buffer;

/* Makes room for `extra` bytes after the first `size`. The bytes may move. */
mercer_status buffer_reserve(mercer_context *context, Buffer *buffer, size_t extra);

mercer_status buffer_append(mercer_context *context, Buffer *buffer, const void *bytes,
                            size_t size);

void buffer_release(Buffer *buffer);

#endif
