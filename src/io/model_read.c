#include "io/model_file.h"
#include "io/model_format.h"

#include <errno.h>
#include <stdlib.h>

enum {
    PREAMBLE_BYTES = CHECKSUM_OFFSET + CHECKSUM_DIGITS,
    CHUNK_BYTES = 1 << 18, /* checksummed while it is still in cache */
    JSON_GROWTH = 80       /* the most memory that jansson takes for a byte of text */
};

/* Low enough that the sizes of all arrays add up without overflow. */
static const int64_t MAX_ARRAY_VALUES = (int64_t)1 << 40;

typedef struct Reader {
    mercer_context *context;
    Arena scratch;
    FILE *stream;
    int64_t size, position;
    uLong checksum;
    char stated_checksum[CHECKSUM_DIGITS];
} Reader;

typedef struct ArrayEntry {
    const char *name;
    int64_t rows, columns;
} ArrayEntry;

typedef struct Layout {
    ArrayEntry arrays[STATE_MAX_ARRAYS];
    int array_count;
    int64_t data_bytes;
} Layout;

#define DAMAGED(reader, ...)                                                                       \
    FAIL((reader)->context, MERCER_BAD_FILE, "the file is damaged: " __VA_ARGS__)

/* Reads `size` bytes, or fewer if the stream ends. */
static mercer_status read_some(Reader *reader, char *bytes, size_t size, size_t *count) {
    *count = fread(bytes, 1, size, reader->stream);
    while (ferror(reader->stream)) {
        if (errno != EINTR)
            return FAIL(reader->context, MERCER_IO_ERROR, "%s", strerror(errno));
        clearerr(reader->stream);
        *count += fread(bytes + *count, 1, size - *count, reader->stream);
    }
    reader->position += (int64_t)*count;
    return MERCER_OK;
}

static mercer_status cut_short(Reader *reader, int64_t size, int64_t needed) {
    return DAMAGED(reader, "it is cut short, at %" PRId64 " bytes of %" PRId64 " or more", size,
                   needed);
}

/* Refuses a size that the file cannot back, before anything is allocated for it. */
static mercer_status expect(Reader *reader, int64_t bytes) {
    if (reader->size != ANY_SIZE && reader->position + bytes > reader->size)
        return cut_short(reader, reader->size, reader->position + bytes);
    return MERCER_OK;
}

static mercer_status read_checksummed(Reader *reader, char *bytes, int64_t size) {
    int64_t end = reader->position + size;
    while (reader->position < end) {
        size_t wanted = (size_t)min_int64(CHUNK_BYTES, end - reader->position);
        size_t count = 0;
        TRY(read_some(reader, bytes, wanted, &count));
        if (count < wanted)
            return cut_short(reader, reader->position, end);
        reader->checksum = crc32_z(reader->checksum, (const Bytef *)bytes, count);
        bytes += count;
    }
    return MERCER_OK;
}

/* Reads up to the end of the checksum, which it leaves blank. */
static mercer_status read_preamble(Reader *reader, char preamble[PREAMBLE_BYTES + 1]) {
    size_t count = 0;
    TRY(read_some(reader, preamble, PREAMBLE_BYTES, &count));
    const char *text = preamble + LENGTH_BYTES;
    int64_t comparable = min_int64((int64_t)count - LENGTH_BYTES, sizeof FORMAT_SIGNATURE - 1);
    if (count == 0)
        return FAIL(reader->context, MERCER_BAD_FILE, "the file is empty");
    if (comparable <= 0 || memcmp(text, FORMAT_SIGNATURE, (size_t)comparable) != 0)
        return FAIL(reader->context, MERCER_BAD_FILE, "it is not a Mercer model file");
    if (count < PREAMBLE_BYTES)
        return cut_short(reader, reader->position, PREAMBLE_BYTES);
    long version = strtol(text + comparable, NULL, 10);
    if (version > strtol(FORMAT_VERSION, NULL, 10))
        return FAIL(reader->context, MERCER_BAD_FILE,
                    "it has format version %ld, from a later release of Mercer; this one "
                    "(" MERCER_VERSION ") reads version " FORMAT_VERSION,
                    version);
    if (memcmp(text, FORMAT_OPENING, sizeof FORMAT_OPENING - 1) != 0)
        return DAMAGED(reader, "its version or checksum is missing");
    memcpy(reader->stated_checksum, preamble + CHECKSUM_OFFSET, CHECKSUM_DIGITS);
    memset(preamble + CHECKSUM_OFFSET, BLANK_CHECKSUM[0], CHECKSUM_DIGITS);
    reader->checksum = crc32_z(0, (const Bytef *)preamble, PREAMBLE_BYTES);
    return MERCER_OK;
}

static mercer_status parse_object(Reader *reader, const char *what, const char *text, size_t length,
                                  json_t **object) {
    *object = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    if (*object)
        TRY(adopt_json(reader->context, &reader->scratch, *object));
    if (!json_is_object(*object))
        return DAMAGED(reader, "its %s is not a valid JSON object", what);
    return MERCER_OK;
}

static mercer_status read_header(Reader *reader, json_t **header) {
    char preamble[PREAMBLE_BYTES + 1] = "";
    TRY(read_preamble(reader, preamble));
    int64_t length = 0;
    int64_t known = PREAMBLE_BYTES - LENGTH_BYTES;
    memcpy(&length, preamble, LENGTH_BYTES);
    if (length < known || length > MAX_HEADER_BYTES)
        return DAMAGED(reader, "its header cannot be %" PRIu64 " bytes long", (uint64_t)length);
    TRY(expect(reader, length - known));
    TRY(mercer_context_check_memory(reader->context, (double)length * JSON_GROWTH,
                                    "the model's header"));
    char *text = NULL;
    ALLOCATE(reader->context, &reader->scratch, text, length);
    memcpy(text, preamble + LENGTH_BYTES, (size_t)known);
    TRY(read_checksummed(reader, text + known, length - known));
    return parse_object(reader, "header", text, (size_t)length, header);
}

static mercer_status add_entry(Reader *reader, const char *name, json_t *entry, Layout *layout) {
    const char *type = NULL;
    json_int_t rows = 0;
    json_int_t columns = 0;
    json_int_t start = 0;
    json_int_t end = 0;
    if (layout->array_count == STATE_MAX_ARRAYS)
        return DAMAGED(reader, "it has more than %d arrays", STATE_MAX_ARRAYS);
    if (json_unpack(entry, "{ss s[II!] s[II!]}", "dtype", &type, "shape", &rows, &columns,
                    "data_offsets", &start, &end) != 0 ||
        strcmp(type, "F64") != 0)
        return DAMAGED(reader, "the array '%s' is not a float64 matrix", name);
    if (rows < 0 || columns < 0 || max_int64(rows, 1) > MAX_ARRAY_VALUES / max_int64(columns, 1))
        return DAMAGED(reader, "the array '%s' has an impossible shape", name);
    if (start != layout->data_bytes || end != start + rows * columns * (int64_t)sizeof(double))
        return DAMAGED(reader, "the array '%s' has the wrong offsets for its shape", name);
    layout->arrays[layout->array_count++] = (ArrayEntry){name, rows, columns};
    layout->data_bytes = end;
    return MERCER_OK;
}

static mercer_status read_arrays(Reader *reader, json_t *header, State *state) {
    Layout layout = {0};
    for (void *item = json_object_iter(header); item; item = json_object_iter_next(header, item))
        if (strcmp(json_object_iter_key(item), "__metadata__") != 0)
            TRY(add_entry(reader, json_object_iter_key(item), json_object_iter_value(item),
                          &layout));
    TRY(expect(reader, layout.data_bytes));
    TRY(mercer_context_check_memory(reader->context, (double)layout.data_bytes, "the model"));
    for (int i = 0; i < layout.array_count; i++) {
        ArrayEntry entry = layout.arrays[i];
        Matrix values;
        TRY(state_add_array(reader->context, state, entry.name, entry.rows, entry.columns,
                            &values));
        TRY(read_checksummed(reader, values.data,
                             entry.rows * entry.columns * (int64_t)sizeof(double)));
    }
    return MERCER_OK;
}

static mercer_status check_ending(Reader *reader) {
    char digits[CHECKSUM_DIGITS];
    format_checksum(reader->checksum, digits);
    if (memcmp(digits, reader->stated_checksum, CHECKSUM_DIGITS) != 0)
        return DAMAGED(reader, "its checksum does not match its content");
    char extra = 0;
    size_t count = 0;
    TRY(read_some(reader, &extra, 1, &count));
    if (count > 0)
        return DAMAGED(reader, "it has extra bytes after the model's %" PRId64,
                       reader->position - 1);
    return MERCER_OK;
}

static mercer_status read_state(Reader *reader, State *state) {
    json_t *header = NULL;
    TRY(read_header(reader, &header));
    TRY(read_arrays(reader, header, state));
    TRY(check_ending(reader));
    const json_t *text = json_object_get(json_object_get(header, "__metadata__"), "model");
    json_t *metadata = NULL;
    TRY(parse_object(reader, "metadata", json_string_value(text), json_string_length(text),
                     &metadata));
    state->metadata = json_incref(metadata);
    return adopt_json(reader->context, &state->arena, metadata);
}

mercer_status model_file_read(mercer_context *context, FILE *stream, int64_t size, State *state) {
    Reader reader = {.context = context, .stream = stream, .size = size};
    return arena_finish(&reader.scratch, read_state(&reader, state));
}
