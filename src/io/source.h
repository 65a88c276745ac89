/* A plain or gzipped file, as bytes or as lines of UTF-8. */
#ifndef MERCER_IO_SOURCE_H
#define MERCER_IO_SOURCE_H

#include "io/buffer.h"

#include <iconv.h>
#include <inttypes.h>
#include <zlib.h>

enum {
    MAX_LINE_BYTES = 64 << 20
};

typedef struct Source {
    const char *name, *encoding; /* a NULL encoding is UTF-8 */
    gzFile file;
    iconv_t decoder;
    double file_size; /* 0 for a pipe */
    Buffer raw, text; /* read but not decoded; decoded and followed by a NUL */
    size_t position;  /* of the next line in `text` */
    int64_t line;     /* the number of the last line given */
    bool holding;     /* while set, all text is kept so that the source can be rewound */
    bool ended, undecodable;
} Source;

/* Fails with a message that begins with the file's name and a line number. */
#define FAIL_AT(context, source, line, format, ...)                                                \
    FAIL(context, MERCER_BAD_FILE, "%s, line %" PRId64 format, (source)->name, line, __VA_ARGS__)

/* Opens the file, holding, and reads its first bytes into `raw`. Both strings must outlive the
 * source. Close it afterwards, also if this fails. */
mercer_status source_open(mercer_context *context, const char *path, const char *encoding,
                          Source *source);

/* Reads until `raw` has at least `size` bytes or the file ends. */
mercer_status source_fill(mercer_context *context, Source *source, size_t size);

/* The next line, without its LF, CRLF or CR, and valid until the next call. NULL at the end. */
mercer_status source_next_line(mercer_context *context, Source *source, const char **line,
                               size_t *length);

/* The text from the next line on: *length bytes, or fewer near the end or a fault. */
mercer_status source_peek(mercer_context *context, Source *source, const char **text,
                          size_t *length);

/* Moves past whole lines of that text. */
void source_pass(Source *source, size_t bytes, int64_t lines);

/* Goes back to the line after the first `skip`. */
mercer_status source_rewind(mercer_context *context, Source *source, int64_t skip);

void source_close(Source *source);

#endif
