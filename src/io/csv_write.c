#include "base/matrix.h"
#include "base/number.h"
#include "io/buffer.h"
#include "io/cell.h"

#include <mercer/table.h>
#include <string.h>

enum {
    FLUSH_BYTES = 64 << 10
};

/* Each cell is followed by a comma, and the last comma of a row becomes its newline. */
static mercer_status put_text(mercer_context *context, Buffer *buffer, const char *text) {
    double value = 0;
    bool formula = *text && strchr("=+-@\t\r", *text) &&
                   (cell_guess(text, &value) != CELL_NUMBER || strpbrk(text, "iI"));
    /* A spreadsheet set to another delimiter would split a bare cell at a semicolon or a tab. */
    bool quoted = strpbrk(text, ",;\t\"\r\n") || *text == '#';
    TRY(buffer_reserve(context, buffer, 2 * strlen(text) + 4));
    char *out = buffer->bytes + buffer->size;
    if (quoted)
        *out++ = '"';
    if (formula)
        *out++ = '\'';
    for (; *text; *out++ = *text++)
        if (*text == '"')
            *out++ = '"';
    if (quoted)
        *out++ = '"';
    *out++ = ',';
    buffer->size = (size_t)(out - buffer->bytes);
    return MERCER_OK;
}

static mercer_status put_row(mercer_context *context, Buffer *buffer, const char *const *text,
                             int64_t text_columns, Matrix numbers) {
    for (int64_t j = 0; j < text_columns; j++) {
        REQUIRE(context, text[j]);
        TRY(put_text(context, buffer, text[j]));
    }
    TRY(buffer_reserve(context, buffer, (size_t)numbers.columns * NUMBER_CAPACITY));
    for (int64_t j = 0; j < numbers.columns; j++) {
        buffer->size +=
            (size_t)number_format(matrix_get(numbers, 0, j), buffer->bytes + buffer->size);
        buffer->bytes[buffer->size++] = ',';
    }
    if (text_columns + numbers.columns > 0)
        buffer->bytes[buffer->size - 1] = '\n';
    return MERCER_OK;
}

static mercer_status write_rows(mercer_context *context, mercer_output *output, Buffer *buffer,
                                const char *const *names, const char *const *text,
                                int64_t text_columns, Matrix numbers) {
    TRY(progress_begin(context, "writing"));
    if (names)
        TRY(put_row(context, buffer, names, text_columns + numbers.columns, (Matrix){0}));
    for (int64_t i = 0; i < numbers.rows; i++) {
        TRY(put_row(context, buffer, text ? text + i * text_columns : NULL, text ? text_columns : 0,
                    matrix_rows(numbers, i, 1)));
        if (buffer->size < FLUSH_BYTES)
            continue;
        TRY(mercer_output_write(context, output, buffer->bytes, buffer->size));
        buffer->size = 0;
        TRY(progress_report(context, (double)i / (double)numbers.rows));
    }
    if (buffer->size)
        TRY(mercer_output_write(context, output, buffer->bytes, buffer->size));
    return progress_end(context);
}

mercer_status mercer_table_write_csv(mercer_context *context, mercer_output *output,
                                     const char *const *names, const char *const *text,
                                     int64_t text_columns, const mercer_matrix *numbers) {
    REQUIRE(context, output);
    TRY(matrix_check_input(context, "numbers", numbers));
    if (text_columns < 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "text_columns is negative");
    if (text_columns && numbers->rows)
        REQUIRE(context, text);
    Buffer buffer = {0};
    mercer_status status =
        write_rows(context, output, &buffer, names, text, text_columns, *numbers);
    buffer_release(&buffer);
    return status;
}
