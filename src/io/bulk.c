#include "io/bulk.h"

#include "base/number.h"
#include "io/cell.h"

#include <math.h>
#include <string.h>

enum {
    UNUSED = -1,
    NO_MARK = '0', /* never follows a run of digits */
    LEAST_SPAN = 8 << 10,
    MOST_SPAN = 16 << 20,
    BYTES_PER_THREAD = 1 << 20, /* on a busy machine, each meeting of threads costs milliseconds */
    BUDGET_SHARE = 16,
    MOST_PAUSE = 1024,
    LABEL_CAPACITY = 16
};

/* One thread's lines. */
typedef struct Piece {
    const char *next;
    int64_t first_row, lines, done;
    Digits digits;
} Piece;

mercer_status bulk_start(mercer_context *context, mercer_table *table,
                         const mercer_table_request *request, Bulk *bulk) {
    int64_t inputs = request->inputs.count, used = inputs + request->targets.count, *slots = NULL;
    *bulk = (Bulk){table, inputs, used - inputs, .span = LEAST_SPAN, .most_span = MOST_SPAN};
    if (context->memory && context->memory / BUDGET_SHARE < MOST_SPAN)
        bulk->most_span = (int64_t)(context->memory / BUDGET_SHARE);
    if (!used || request->labels || request->weights.count || request->text.count ||
        request->groups.count || table->npy.columns || table->layout.blank_count ||
        !isnan(table->options.rows))
        return MERCER_OK;
    ALLOCATE(context, &table->arena, slots, table->column_count);
    for (int64_t j = 0; j < table->column_count; j++)
        slots[j] = UNUSED;
    for (int64_t k = 0; k < used; k++) {
        int64_t j = k < inputs ? request->inputs.indices[k] : request->targets.indices[k - inputs];
        if (j < 0)
            continue;
        if (slots[j] != UNUSED)
            return MERCER_OK;
        slots[j] = k;
    }
    bulk->slots = slots;
    return MERCER_OK;
}

/* These return the end of what they read, or NULL if it is not clean. */
static const char *read_number(const Bulk *bulk, const char *cell, double *value) {
    const char *end = number_scan(cell, bulk->limit, bulk->mark, value);
    if (end || bulk->mark != '.')
        return end;
    const char *digits = cell + (*cell == '-');
    if (*digits < '0' || *digits > '9' || (digits[1] | ' ') == 'x')
        return NULL;
    *value = number_parse(cell, &end);
    return isfinite(*value) ? end : NULL;
}

static const char *pass_cell(const char *cell, char delimiter, bool first) {
    const char stops[] = {delimiter, '"', '\t', '\r', '\n', '\0'};
    size_t length = strcspn(cell, stops);
    if (!first)
        return length || delimiter != ' ' ? cell + length : NULL;
    char label[LABEL_CAPACITY] = {0};
    if (length < sizeof label)
        memcpy(label, cell, length);
    bool padded = length && cell[length - 1] == ' ';
    return *cell == '#' || padded || cell_labels_summary(label) ? NULL : cell + length;
}

static const char *pass_spaces(const char *text) {
    while (*text == ' ')
        text++;
    return text;
}

static const char *read_line(const Bulk *bulk, const char *text, int64_t row, Digits *digits) {
    const mercer_table *table = bulk->table;
    double *inputs = (double *)table->inputs.bytes + row * bulk->input_count;
    double *targets = (double *)table->targets.bytes + row * bulk->target_count;
    char delimiter = (char)table->record.parser.delim_char;
    for (int64_t j = 0; j < table->column_count; j++) {
        if (j > 0 && *text++ != delimiter)
            return NULL;
        text = pass_spaces(text);
        int64_t slot = bulk->slots[j], target = slot - bulk->input_count;
        const char *cell = text;
        if (slot == UNUSED)
            text = pass_cell(text, delimiter, j == 0);
        else
            text = read_number(bulk, text, target < 0 ? &inputs[slot] : &targets[target]);
        if (!text)
            return NULL;
        if (digits_wanted(digits) && slot != UNUSED)
            digits_note(digits, cell, text, bulk->mark);
    }
    text = pass_spaces(text);
    text += *text == '\r';
    return *text == '\n' ? text + 1 : NULL;
}

static void read_piece(const Bulk *bulk, Piece *shared) {
    Piece piece = *shared;
    piece.digits.wanted = digits_wanted(&bulk->table->digits);
    for (; piece.done < piece.lines; piece.done++) {
        const char *next = read_line(bulk, piece.next, piece.first_row + piece.done, &piece.digits);
        if (!next || next - piece.next > MAX_CELL_BYTES)
            break;
        piece.next = next;
    }
    *shared = piece;
}

/* Shares out the whole lines of a text, and returns the row after the last. */
static int64_t divide(const char *text, size_t length, int64_t row, Piece *pieces, int count) {
    const char *next = text, *end = text + length, *newline = NULL;
    for (int k = 0; k < count; k++) {
        pieces[k] = (Piece){.next = next, .first_row = row};
        const char *share = text + length * (size_t)(k + 1) / (size_t)count;
        for (; next < share && (newline = memchr(next, '\n', (size_t)(end - next))); row++)
            next = newline + 1;
        pieces[k].lines = row - pieces[k].first_row;
    }
    return row;
}

static mercer_status make_room(mercer_context *context, Buffer *buffer, int64_t columns,
                               int64_t kept, int64_t rows) {
    buffer->size = (size_t)(kept * columns) * sizeof(double);
    return buffer_reserve(context, buffer, (size_t)((rows - kept) * columns) * sizeof(double));
}

/* Work after a line that is not clean is lost, so a failure shortens the span, and failures in a
 * row lengthen the pause. */
static void adapt(Bulk *bulk, bool failed, int64_t count) {
    bulk->span = failed ? LEAST_SPAN : (size_t)min_int64(2 * (int64_t)bulk->span, bulk->most_span);
    bulk->delay = count ? 0 : min_int64(2 * bulk->delay + 1, MOST_PAUSE);
    bulk->pause = bulk->delay;
}

mercer_status bulk_read(mercer_context *context, Bulk *bulk, char mark, int64_t kept,
                        int64_t *count) {
    *count = 0;
    if (!bulk->slots || bulk->pause-- > 0)
        return MERCER_OK;
    mercer_table *table = bulk->table;
    const char *text = NULL;
    size_t length = bulk->span;
    TRY(source_peek(context, &table->source, &text, &length));
    bulk->limit = text + length;
    bool usable = mark && mark != (char)table->record.parser.delim_char;
    bulk->mark = (char)(usable ? mark : NO_MARK);

    Piece pieces[MOST_SPAN / BYTES_PER_THREAD] = {{.next = text}};
    int threads = context_threads(context, INFINITY);
    threads = (int)max_int64(1, min_int64(threads, (int64_t)length / BYTES_PER_THREAD));
    /* A clean line has at least a byte for each column, so blank lines cannot inflate the room. */
    int64_t rows = divide(text, length, kept, pieces, threads);
    if ((rows - kept) * table->column_count > (int64_t)length) {
        adapt(bulk, true, 0);
        return MERCER_OK;
    }
    TRY(make_room(context, &table->inputs, bulk->input_count, kept, rows));
    TRY(make_room(context, &table->targets, bulk->target_count, kept, rows));
#pragma omp parallel for num_threads(threads)
    for (int k = 0; k < threads; k++)
        read_piece(bulk, &pieces[k]);

    const Piece *last = pieces;
    while (last->done == last->lines && last + 1 < pieces + threads)
        last++;
    for (const Piece *piece = pieces; piece <= last; piece++)
        digits_merge(&table->digits, piece->digits);
    *count = last->first_row + last->done - kept;
    source_pass(&table->source, (size_t)(last->next - text), *count);
    adapt(bulk, last->done < last->lines, *count);
    return MERCER_OK;
}
