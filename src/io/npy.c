#include "io/npy.h"

#include "base/matrix.h"
#include "io/record.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAGIC_BYTES = 6,
    HEADER_CAPACITY = 4096,
    WRITTEN_HEADER = 128, /* a multiple of 64, as the format asks */
    BLOCK_ENTRIES = 4096
};

static const char MAGIC[] = "\x93NUMPY";

bool npy_recognise(const Source *source) {
    return source->raw.size >= MAGIC_BYTES + 6 &&
           memcmp(source->raw.bytes, MAGIC, MAGIC_BYTES) == 0;
}

static uint64_t load_unsigned(const char *bytes, int size, bool big_endian) {
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
    return value;
}

/* The text after a key of the dictionary and any punctuation, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *type, Npy *npy) {
    if (strnlen(type, 4) < 4 || !strchr("<>|", type[0]) || !strchr("'\"", type[3]))
        return false;
    npy->big_endian = type[0] == '>';
    npy->kind = type[1];
    npy->size = type[2] - '0';
    return strchr("fiub", npy->kind) && strchr(npy->kind == 'f' ? "48" : "1248", type[2]);
}

static bool parse_shape(const char *shape, Npy *npy) {
    int64_t sides[2] = {-1, 1};
    if (*shape++ != '(')
        return false;
    for (int i = 0; i < 2 && *shape >= '0' && *shape <= '9'; i++) {
        char *end = NULL;
        sides[i] = strtoll(shape, &end, 10);
        shape = end + strspn(end, ", ");
    }
    npy->rows = sides[0];
    npy->columns = sides[1];
    return *shape == ')' && npy->rows >= 0 && npy->columns >= 1 && npy->columns <= MAX_COLUMNS;
}

static mercer_status parse_header(mercer_context *context, const Source *source, Npy *npy) {
    const char *bytes = source->raw.bytes;
    int version = (unsigned char)bytes[MAGIC_BYTES], length_bytes = version == 1 ? 2 : 4;
    size_t length = load_unsigned(bytes + MAGIC_BYTES + 2, length_bytes, false);
    npy->start = MAGIC_BYTES + 2 + (size_t)length_bytes + length;
    if (version < 1 || version > 3 || length >= HEADER_CAPACITY || npy->start > source->raw.size)
        return FAIL(context, MERCER_BAD_FILE, "%s: the .npy header is damaged", source->name);
    char header[HEADER_CAPACITY] = {0};
    memcpy(header, bytes + npy->start - length, length);
    const char *order = value_of(header, "fortran_order");
    npy->by_column = *order == 'T';
    if (!parse_type(value_of(header, "descr"), npy) || (*order != 'T' && *order != 'F'))
        return FAIL(context, MERCER_BAD_FILE,
                    "%s: a .npy file must hold float32, float64, integers or booleans",
                    source->name);
    if (!parse_shape(value_of(header, "shape"), npy))
        return FAIL(context, MERCER_BAD_FILE,
                    "%s: a .npy file must hold a vector, or a matrix of 1 to %d columns",
                    source->name, MAX_COLUMNS);
    return MERCER_OK;
}

mercer_status npy_load(mercer_context *context, Source *source, Npy *npy) {
    TRY(parse_header(context, source, npy));
    double entries = (double)npy->rows * (double)npy->columns;
    TRY(mercer_context_check_memory(context, entries * (npy->size + 8), source->name));
    size_t size = npy->start + (size_t)entries * (size_t)npy->size;
    TRY(source_fill(context, source, size + 1));
    if (source->raw.size != size)
        return FAIL(context, MERCER_BAD_FILE, "%s: the .npy file %s", source->name,
                    source->raw.size < size ? "is cut short" : "goes on after its array");
    return MERCER_OK;
}

double npy_entry(const Source *source, const Npy *npy, int64_t row, int64_t column) {
    int64_t index = npy->by_column ? column * npy->rows + row : row * npy->columns + column;
    const char *bytes = source->raw.bytes + npy->start + index * npy->size;
    union {
        uint64_t bits;
        double value;
    } wide = {load_unsigned(bytes, npy->size, npy->big_endian)};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    if (npy->kind == 'f')
        return npy->size == 8 ? wide.value : narrow.value;
    int spare = 64 - 8 * npy->size;
    return npy->kind == 'i' ? (double)((int64_t)(wide.bits << spare) >> spare) : (double)wide.bits;
}

static mercer_status write_header(mercer_context *context, mercer_output *output, Matrix numbers) {
    char dictionary[WRITTEN_HEADER], header[WRITTEN_HEADER + 1];
    int length = WRITTEN_HEADER - MAGIC_BYTES - 4;
    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': '%cf%d', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64
                   "), }",
                   __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
                   (int)precision_size(numbers.precision), numbers.rows, numbers.columns);
    (void)snprintf(header, sizeof header, "%s%c%c%c%c%-*.*s\n", MAGIC, 1, 0, length, 0, length - 1,
                   length - 1, dictionary);
    return mercer_output_write(context, output, header, WRITTEN_HEADER);
}

mercer_status mercer_table_write_npy(mercer_context *context, mercer_output *output,
                                     const mercer_matrix *numbers) {
    REQUIRE(context, output);
    TRY(matrix_check_input(context, "numbers", numbers));
    TRY(progress_begin(context, "writing"));
    TRY(write_header(context, output, *numbers));
    double block[BLOCK_ENTRIES];
    for (int64_t i = 0; i < numbers->rows; i++) {
        for (int64_t j = 0; j < numbers->columns; j += BLOCK_ENTRIES) {
            int64_t count = min_int64(BLOCK_ENTRIES, numbers->columns - j);
            matrix_copy(matrix_block(*numbers, i, j, 1, count),
                        (Matrix){block, 1, count, count, 1, numbers->precision});
            TRY(mercer_output_write(context, output, block,
                                    (size_t)(count * precision_size(numbers->precision))));
        }
        TRY(progress_report(context, (double)i / (double)numbers->rows));
    }
    return progress_end(context);
}
