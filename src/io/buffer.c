#include "io/buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_GROWTH = 256,
    UNCHECKED_SIZE = 1 << 20 /* asking the system what is free costs more than this much reading */
};

mercer_status buffer_reserve(mercer_context *context, Buffer *buffer, size_t extra) {
    if (buffer->bytes && extra <= buffer->capacity - buffer->size)
        return MERCER_OK;
    /* Small steps stay near the size of the data, and realloc moves large blocks by remapping. */
    size_t capacity = buffer->size + extra + buffer->size / 8 + LEAST_GROWTH;
    if (capacity > UNCHECKED_SIZE)
        TRY(mercer_context_check_memory(context, (double)capacity, "the table"));
    char *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory: could not allocate %zu bytes",
                    capacity);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return MERCER_OK;
}

mercer_status buffer_append(mercer_context *context, Buffer *buffer, const void *bytes,
                            size_t size) {
    TRY(buffer_reserve(context, buffer, size));
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return MERCER_OK;
}

void buffer_release(Buffer *buffer) {
    free(buffer->bytes);
    *buffer = (Buffer){0};
}
