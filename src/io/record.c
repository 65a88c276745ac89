#include "io/record.h"

#include <string.h>

enum {
    LENIENT = CSV_EMPTY_IS_NULL,
    STRICT = LENIENT | CSV_STRICT,
    PARSER_GROWTH = 64 << 10
};

void record_start(Record *record, mercer_delimiter delimiter) {
    static const unsigned char characters[] = {[MERCER_DELIMITER_TAB] = '\t',
                                               [MERCER_DELIMITER_SEMICOLON] = ';',
                                               [MERCER_DELIMITER_COMMA] = ',',
                                               [MERCER_DELIMITER_PIPE] = '|',
                                               [MERCER_DELIMITER_SPACE] = ' '};
    csv_free(&record->parser);
    csv_init(&record->parser, STRICT);
    csv_set_delim(&record->parser, characters[delimiter]);
    csv_set_blk_size(&record->parser, PARSER_GROWTH);
    record->spaced = delimiter == MERCER_DELIMITER_SPACE;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* libcsv's callbacks cannot fail, so room is reserved before it is called. */
static void take_cell(void *cell, size_t length, void *user) {
    Record *record = user;
    if ((!cell && record->spaced) || record->count > MAX_COLUMNS)
        return;
    const char *start = cell ? cell : "";
    for (; length && is_blank(*start); length--)
        start++;
    while (length && is_blank(start[length - 1]))
        length--;
    ((uint32_t *)record->offsets.bytes)[record->count++] = (uint32_t)record->text.size;
    record->offsets.size += sizeof(uint32_t);
    char *copy = record->text.bytes + record->text.size;
    memcpy(copy, start, length);
    copy[length] = '\0';
    record->text.size += length + 1;
    record->filled = length ? record->count : record->filled;
    record->longest = length > record->longest ? length : record->longest;
}

static void end_row(int terminator, void *user) {
    (void)terminator;
    ((Record *)user)->complete = true;
}

/* A quote inside an unquoted cell (5" pipe) is text. A stray one in a quoted cell is an error,
 * because the cell would run on and swallow the rows below. */
static mercer_status feed(mercer_context *context, const Source *source, Record *record,
                          const char *text, size_t length) {
    struct csv_parser *parser = &record->parser;
    for (size_t done = 0;;) {
        done += csv_parse(parser, text + done, length - done, take_cell, end_row, record);
        if (done == length)
            return MERCER_OK;
        if (csv_error(parser) != CSV_EPARSE)
            return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
        if (parser->quoted)
            return FAIL_AT(context, source, record->line,
                           ", column %" PRId64 ": text follows a closing quote; inside quotes, "
                           "write a quote twice",
                           record->count);
        csv_set_opts(parser, LENIENT);
        done += csv_parse(parser, text + done, 1, take_cell, end_row, record);
        csv_set_opts(parser, STRICT);
    }
}

static mercer_status reserve_for_line(mercer_context *context, Record *record, size_t length) {
    size_t most_cells = (length < MAX_COLUMNS ? length : MAX_COLUMNS) + 2;
    TRY(buffer_reserve(context, &record->text, record->parser.entry_pos + length + 2));
    return buffer_reserve(context, &record->offsets, most_cells * sizeof(uint32_t));
}

static mercer_status feed_line(mercer_context *context, const Source *source, Record *record,
                               const char *line, size_t length) {
    TRY(reserve_for_line(context, record, length));
    const char *end = line + length, *tab = NULL;
    for (; record->spaced && (tab = memchr(line, '\t', (size_t)(end - line))); line = tab + 1) {
        TRY(feed(context, source, record, line, (size_t)(tab - line)));
        TRY(feed(context, source, record, " ", 1));
    }
    TRY(feed(context, source, record, line, (size_t)(end - line)));
    TRY(feed(context, source, record, "\n", 1));
    if (record->count > MAX_COLUMNS)
        return FAIL_AT(context, source, record->line, ": a table may have at most %d columns",
                       MAX_COLUMNS);
    if (record->longest > MAX_CELL_BYTES || record->parser.entry_pos > MAX_CELL_BYTES ||
        record->text.size > MAX_LINE_BYTES)
        return FAIL_AT(context, source, record->line,
                       ": a cell may have at most %d MiB and a row %d MiB; is a quote left open?",
                       MAX_CELL_BYTES >> 20, MAX_LINE_BYTES >> 20);
    return MERCER_OK;
}

/* A line with no quotes or padding, too short to pass a limit, only needs cutting at each
 * delimiter. Doing that without branches halves the time to read a table of numbers. */
static bool is_plain(const Record *record, const char *line, size_t length) {
    return !record->spaced && length < MAX_COLUMNS && !memchr(line, '"', length) &&
           !memchr(line, ' ', length) &&
           (record->parser.delim_char == '\t' || !memchr(line, '\t', length));
}

static void cut_plain_line(Record *record, const char *line, uint32_t length) {
    char delimiter = (char)record->parser.delim_char, *text = record->text.bytes;
    uint32_t *offsets = (uint32_t *)record->offsets.bytes;
    int64_t count = 1;
    offsets[0] = 0;
    for (uint32_t i = 0; i < length; i++) {
        offsets[count] = i + 1;
        count += line[i] == delimiter;
    }
    memcpy(text, line, length);
    text[length] = '\0';
    for (int64_t j = 1; j < count; j++)
        text[offsets[j] - 1] = '\0';
    record->count = record->filled = count;
    while (record->filled && !text[offsets[record->filled - 1]])
        record->filled--;
}

/* Splits the row that starts with this line. A quoted cell may go on over further lines. */
static mercer_status split_row(mercer_context *context, Source *source, Record *record,
                               const char *line, size_t length) {
    record->count = record->filled = 0;
    record->text.size = record->offsets.size = record->longest = 0;
    record->complete = false;
    record->line = source->line;
    if (is_plain(record, line, length)) {
        TRY(reserve_for_line(context, record, length));
        cut_plain_line(record, line, (uint32_t)length);
        return MERCER_OK;
    }
    TRY(feed_line(context, source, record, line, length));
    while (!record->complete && record->parser.quoted) {
        TRY(source_next_line(context, source, &line, &length));
        if (!line)
            return FAIL_AT(context, source, record->line,
                           ", column %" PRId64 ": a quote is never closed", record->count);
        TRY(feed_line(context, source, record, line, length));
    }
    return MERCER_OK;
}

/* "#12", "#N/A" and the "####" of a narrow spreadsheet column are cells. */
static bool is_comment(const char *line, size_t length) {
    size_t marks = line[0] == '#' ? strspn(line, "#") : 0;
    if (marks == 0 || marks == length || line[marks] == ' ')
        return marks > 0;
    return marks > 1 && !strchr(",;|\t", line[marks]);
}

mercer_status record_next(mercer_context *context, Source *source, Record *record) {
    for (record->comment_line = 0;;) {
        const char *line = NULL;
        size_t length = 0;
        TRY(source_next_line(context, source, &line, &length));
        if (!line) {
            record->count = record->filled = 0;
            return MERCER_OK;
        }
        if (is_comment(line, length)) {
            record->comment_line = source->line;
            continue;
        }
        TRY(split_row(context, source, record, line, length));
        /* A lone "" is how a table of one column shows a missing value. */
        if (record->filled || (record->count == 1 && length == 2 && line[0] == '"'))
            return MERCER_OK;
    }
}

mercer_status record_from_comment(mercer_context *context, Source *source, Record *record) {
    const char *line = NULL;
    size_t length = 0;
    TRY(source_next_line(context, source, &line, &length));
    size_t marks = line ? strspn(line, "#") : 0;
    return split_row(context, source, record, line ? line + marks : "", length - marks);
}

void record_release(Record *record) {
    csv_free(&record->parser);
    buffer_release(&record->text);
    buffer_release(&record->offsets);
}
