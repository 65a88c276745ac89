#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK = 64 << 10,
    MAX_EXPANSION = 16 /* bytes of UTF-8 for one byte in any encoding */
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static mercer_status fail_to_read(mercer_context *context, const Source *source) {
    return FAIL(context, MERCER_IO_ERROR, "cannot read %s: %s", source->name, strerror(errno));
}

mercer_status source_open(mercer_context *context, const char *path, const char *encoding,
                          Source *source) {
    bool standard = strcmp(path, "-") == 0;
    *source =
        (Source){.name = standard ? "standard input" : path, .encoding = encoding, .holding = true};
    iconv_t decoder = iconv_open("UTF-8", encoding ? encoding : "UTF-8");
    if ((intptr_t)decoder == -1)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "encoding '%s' is not known: `iconv -l` lists the names",
                    encoding ? encoding : "UTF-8");
    source->decoder = decoder;
    int descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_to_read(context, source);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        source->file_size = (double)status.st_size;
    source->file = gzdopen(descriptor, "rb");
    if (!source->file) {
        close(descriptor);
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    }
    gzbuffer(source->file, CHUNK / 2); /* the most with which zlib still reads straight to us */
    TRY(buffer_reserve(context, &source->text, 1));
    source->text.bytes[0] = '\0';
    return source_fill(context, source, CHUNK);
}

mercer_status source_fill(mercer_context *context, Source *source, size_t size) {
    Buffer *raw = &source->raw;
    while (raw->size < size && !source->ended) {
        TRY(buffer_reserve(context, raw, CHUNK));
        int count = gzread(source->file, raw->bytes + raw->size, CHUNK), error = Z_OK;
        gzerror(source->file, &error);
        if (error == Z_ERRNO)
            return fail_to_read(context, source);
        if (error == Z_MEM_ERROR)
            return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
        if (error != Z_OK)
            return FAIL(context, MERCER_BAD_FILE, "%s: the gzip data is %s", source->name,
                        error == Z_BUF_ERROR ? "cut short" : "damaged");
        raw->size += (size_t)count;
        source->ended = count < CHUNK;
        double done =
            source->file_size > 0 ? (double)gzoffset(source->file) / source->file_size : 0;
        TRY(progress_report(context, done));
    }
    return MERCER_OK;
}

static bool is_ascii(const Buffer *buffer) {
    unsigned char bits = 0;
    for (size_t i = 0; i < buffer->size; i++)
        bits |= (unsigned char)buffer->bytes[i];
    return bits < 0x80;
}

/* Moves a chunk from the file to `text`, stopping short at a byte that cannot be decoded. */
static mercer_status decode_chunk(mercer_context *context, Source *source) {
    Buffer *raw = &source->raw, *text = &source->text;
    TRY(source_fill(context, source, CHUNK));
    size_t left = raw->size;
    if (!source->encoding && is_ascii(raw)) {
        TRY(buffer_append(context, text, raw->bytes, raw->size));
        left = 0;
    } else {
        size_t room = MAX_EXPANSION * left;
        TRY(buffer_reserve(context, text, room));
        char *in = raw->bytes, *out = text->bytes + text->size;
        if (iconv(source->decoder, &in, &left, &out, &room) == (size_t)-1)
            source->undecodable = errno != EINVAL || source->ended;
        text->size = (size_t)(out - text->bytes);
        memmove(raw->bytes, in, left);
    }
    raw->size = left;
    TRY(buffer_reserve(context, text, 1));
    text->bytes[text->size] = '\0';
    return MERCER_OK;
}

static mercer_status fail_to_decode(mercer_context *context, const Source *source) {
    return FAIL_AT(context, source, source->line + 1,
                   ": this is not %s text; give the file's encoding with --encoding, such as "
                   "windows-1252 or utf-16 (save a workbook as CSV first)",
                   source->encoding ? source->encoding : "UTF-8");
}

static mercer_status extend_text(mercer_context *context, Source *source) {
    Buffer *text = &source->text;
    if (source->undecodable)
        return fail_to_decode(context, source);
    if (!source->holding && source->position) {
        text->size -= source->position;
        memmove(text->bytes, text->bytes + source->position, text->size + 1);
        source->position = 0;
    }
    return decode_chunk(context, source);
}

static bool is_drained(const Source *source) {
    return source->ended && source->raw.size == 0;
}

/* Finds the length of the next line, reading on until its whole ending is in `text`. */
static mercer_status measure_line(mercer_context *context, Source *source, size_t *length) {
    for (*length = 0;;) {
        const char *start = source->text.bytes + source->position;
        size_t available = source->text.size - source->position;
        *length += strcspn(start + *length, "\r\n");
        if (*length < available && start[*length] == '\0')
            return fail_to_decode(context, source);
        if (*length > MAX_LINE_BYTES)
            return FAIL_AT(context, source, source->line + 1, ": a line may have at most %d MiB",
                           MAX_LINE_BYTES >> 20);
        bool whole = *length + (start[*length] == '\r' && !source->undecodable) < available;
        if (whole || is_drained(source))
            return MERCER_OK;
        TRY(extend_text(context, source));
    }
}

mercer_status source_next_line(mercer_context *context, Source *source, const char **line,
                               size_t *length) {
    TRY(measure_line(context, source, length));
    const char *start = source->text.bytes + source->position, *end = start + *length;
    *line = *start ? start : NULL;
    if (!*line)
        return MERCER_OK;
    source->position += *length + (*end != '\0') + (*end == '\r' && end[1] == '\n');
    size_t mark = sizeof BYTE_ORDER_MARK - 1;
    if (source->line++ == 0 && strncmp(start, BYTE_ORDER_MARK, mark) == 0) {
        *line += mark;
        *length -= mark;
    }
    return MERCER_OK;
}

mercer_status source_peek(mercer_context *context, Source *source, const char **text,
                          size_t *length) {
    while (source->text.size - source->position < *length && !source->undecodable &&
           !is_drained(source))
        TRY(extend_text(context, source));
    size_t available = source->text.size - source->position;
    *text = source->text.bytes + source->position;
    *length = available < *length ? available : *length;
    return MERCER_OK;
}

void source_pass(Source *source, size_t bytes, int64_t lines) {
    source->position += bytes;
    source->line += lines;
}

mercer_status source_rewind(mercer_context *context, Source *source, int64_t skip) {
    source->position = 0;
    source->line = 0;
    size_t length = 0;
    for (const char *line = ""; line && source->line < skip;)
        TRY(source_next_line(context, source, &line, &length));
    return MERCER_OK;
}

void source_close(Source *source) {
    if (source->file)
        gzclose(source->file);
    if (source->decoder)
        iconv_close(source->decoder);
    buffer_release(&source->raw);
    buffer_release(&source->text);
    *source = (Source){.name = source->name};
}
