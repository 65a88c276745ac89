#include "io/model_file.h"
#include "io/model_format.h"

static void add_piece(ModelFile *file, const void *data, size_t size) {
    file->pieces[file->piece_count++] = (Bytes){data, size};
    file->size += size;
}

static int64_t array_bytes(Matrix values) {
    return values.rows * values.columns * (int64_t)sizeof(double);
}

static mercer_status describe(mercer_context *context, Arena *arena, const State *state,
                              const char **text) {
    const char *metadata = NULL;
    TRY(format_json(context, arena, state->metadata, JSON_COMPACT, &metadata));
    json_t *header = json_pack("{s{ss ss ss ss}}", "__metadata__", "format", "mercer", "version",
                               FORMAT_VERSION, "crc32", BLANK_CHECKSUM, "model", metadata);
    TRY(adopt_json(context, arena, header));
    json_int_t start = 0;
    for (int i = 0; i < state->array_count; i++) {
        Matrix values = state->arrays[i].values;
        json_int_t end = start + array_bytes(values);
        json_t *entry =
            json_pack("{ss s[II] s[II]}", "dtype", "F64", "shape", (json_int_t)values.rows,
                      (json_int_t)values.columns, "data_offsets", start, end);
        if (json_object_set_new(header, state->arrays[i].name, entry) != 0)
            return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
        start = end;
    }
    return format_json(context, arena, header, JSON_COMPACT, text);
}

static void seal(const ModelFile *file, char *header) {
    uLong checksum = 0;
    for (int i = 0; i < file->piece_count; i++)
        checksum = crc32_z(checksum, file->pieces[i].data, file->pieces[i].size);
    format_checksum(checksum, header + CHECKSUM_OFFSET);
}

mercer_status model_file_lay_out(mercer_context *context, Arena *arena, const State *state,
                                 bool sealed, ModelFile *file) {
    const char *text = NULL;
    TRY(describe(context, arena, state, &text));
    /* Trailing spaces align the arrays, for readers that map the file. */
    int64_t length = round_up((int64_t)strlen(text), sizeof(double));
    if (length > MAX_HEADER_BYTES)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the model's names and settings take %" PRId64
                    " bytes, but a model file holds at most %d",
                    length, MAX_HEADER_BYTES);
    char *header = NULL;
    ALLOCATE(context, arena, header, LENGTH_BYTES + length + 1);
    memcpy(header, &length, LENGTH_BYTES);
    (void)snprintf(header + LENGTH_BYTES, (size_t)length + 1, "%-*s", (int)length, text);

    *file = (ModelFile){0};
    add_piece(file, header, (size_t)(LENGTH_BYTES + length));
    for (int i = 0; i < state->array_count; i++)
        add_piece(file, state->arrays[i].values.data, (size_t)array_bytes(state->arrays[i].values));
    if (sealed)
        seal(file, header);
    return MERCER_OK;
}
