#include "io/libsvm_data.h"

#include "base/number.h"
#include "io/cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINES_SAMPLED = 1000,
    LEAST_PAIR_BYTES = 4 /* as in "1:1 " */
};

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static void move_to(Line *line, const char *at) {
    while (at < line->end && is_blank(*at))
        at++;
    line->at = at;
}

static const char *word_end(const Line *line) {
    const char *end = line->at;
    while (end < line->end && !is_blank(*end))
        end++;
    return end;
}

mercer_status line_next(mercer_context *context, Source *source, Line *line) {
    do {
        const char *text = NULL;
        size_t length = 0;
        TRY(source_next_line(context, source, &text, &length));
        *line = (Line){source};
        if (!text)
            return MERCER_OK;
        const char *comment = memchr(text, '#', length);
        line->end = comment ? comment : text + length;
        line->terminated = text[length] != '\0';
        move_to(line, text);
    } while (line_is_empty(line));
    return MERCER_OK;
}

mercer_status line_next_whole(mercer_context *context, Source *source, Line *line) {
    TRY(line_next(context, source, line));
    if (line->at && !line->terminated)
        return FAIL_AT(context, source, source->line, ": %s",
                       "the file is cut short, as this line has no ending");
    return MERCER_OK;
}

mercer_status line_fail(mercer_context *context, const Line *line, const char *what) {
    const Source *source = line->source;
    if (line_is_empty(line))
        return FAIL_AT(context, source, source->line, ": expected %s, but the line ends", what);
    int length = (int)min_int64(word_end(line) - line->at, cell_excerpt(line->at));
    return FAIL_AT(context, source, source->line, ": expected %s, but found '%.*s'", what, length,
                   line->at);
}

mercer_status line_finish(mercer_context *context, const Line *line) {
    return line_is_empty(line) ? MERCER_OK : line_fail(context, line, "the end of the line");
}

bool line_take_word(Line *line, const char *word) {
    const char *end = word_end(line);
    size_t length = strlen(word);
    if ((size_t)(end - line->at) != length || memcmp(line->at, word, length) != 0)
        return false;
    move_to(line, end);
    return true;
}

/* Moves past the number at `text`, if it is finite and ends its word. */
static inline bool take_number_at(Line *line, const char *text, double *value) {
    const char *end = number_scan(text, line->end, '.', value);
    if (!end && text<line->end && * text> ' ')
        *value = number_parse(text, &end);
    if (!end || end == text || (end < line->end && !is_blank(*end)) || !isfinite(*value))
        return false;
    move_to(line, end);
    return true;
}

mercer_status line_take_number(mercer_context *context, Line *line, const char *what,
                               double *value) {
    if (take_number_at(line, line->at, value))
        return MERCER_OK;
    context_set_message(context, "a finite number for %s", what);
    return line_fail(context, line, context->message);
}

mercer_status line_take_whole(mercer_context *context, Line *line, const char *what, int64_t least,
                              int64_t most, int64_t *value) {
    Line start = *line;
    double number = 0;
    if (take_number_at(line, line->at, &number) && number == floor(number) &&
        number >= (double)least && number <= (double)most) {
        *value = (int64_t)number;
        return MERCER_OK;
    }
    context_set_message(context, "a whole number from %" PRId64 " to %" PRId64 " for %s", least,
                        most, what);
    return line_fail(context, &start, context->message);
}

/* What follows the index and colon that start a word, or NULL. A huge index stays above the limit.
 */
static inline const char *scan_index(const char *text, int64_t *index) {
    const char *end = text;
    for (*index = 0; is_digit(*end); end++)
        *index = min_int64(10 * *index + (*end - '0'), INT32_MAX);
    return end > text && *end == ':' ? end + 1 : NULL;
}

/* A query's number, for ranking, says nothing about the row. */
static void skip_query(Line *line) {
    if (strncmp(line->at, "qid:", 4) != 0)
        return;
    const char *end = word_end(line);
    if (end > line->at + 4 && line->at + 4 + strspn(line->at + 4, "0123456789") == end)
        move_to(line, end);
}

static mercer_status refuse_pair(mercer_context *context, const Line *line, int64_t previous) {
    int64_t index = 0;
    if (!scan_index(line->at, &index))
        context_set_message(context, "index:value");
    else if (index > MERCER_LIBSVM_MAX_INDEX)
        context_set_message(context, "an index of at most %d", MERCER_LIBSVM_MAX_INDEX);
    else if (index <= previous)
        context_set_message(context, "an index above %" PRId64 ", as they must rise", previous);
    else
        context_set_message(context, "a finite number for feature %" PRId64, index);
    return line_fail(context, line, context->message);
}

static mercer_status add_pairs(mercer_context *context, LibsvmRows *rows, Line *line) {
    size_t most = (size_t)(line->end - line->at) / LEAST_PAIR_BYTES + 1;
    TRY(buffer_reserve(context, &rows->values, most * sizeof(double)));
    TRY(buffer_reserve(context, &rows->indices, most * sizeof(int32_t)));
    double *values = (double *)rows->values.bytes;
    int32_t *indices = (int32_t *)rows->indices.bytes;
    size_t count = rows->values.size / sizeof(double);
    int64_t previous = -1;
    for (int64_t index = 0; !line_is_empty(line); previous = index) {
        const char *value = scan_index(line->at, &index);
        if (!value || index <= previous || index > MERCER_LIBSVM_MAX_INDEX ||
            !take_number_at(line, value, &values[count]))
            return refuse_pair(context, line, previous);
        indices[count] = (int32_t)index;
        count += values[count] != 0;
        rows->has_zero |= index == 0;
    }
    if (count > INT32_MAX)
        return FAIL_AT(context, line->source, line->source->line,
                       ": a file may have at most %d values other than 0", INT32_MAX);
    rows->values.size = count * sizeof(double);
    rows->indices.size = count * sizeof(int32_t);
    rows->highest = max_int64(rows->highest, previous);
    return buffer_append(context, &rows->offsets, &(int32_t){(int32_t)count}, sizeof(int32_t));
}

mercer_status libsvm_rows_add(mercer_context *context, LibsvmRows *rows, Line *line,
                              int64_t leading, const char *what) {
    if (rows->count == 0)
        TRY(buffer_append(context, &rows->offsets, &(int32_t){0}, sizeof(int32_t)));
    for (int64_t j = 0; j < leading; j++) {
        double number = 0;
        TRY(line_take_number(context, line, what, &number));
        TRY(buffer_append(context, &rows->leading, &number, sizeof number));
    }
    skip_query(line);
    TRY(add_pairs(context, rows, line));
    rows->count++;
    return MERCER_OK;
}

mercer_status libsvm_rows_read(mercer_context *context, Source *source, int64_t most,
                               LibsvmRows *rows) {
    source->holding = false;
    while (rows->count < most) {
        Line line;
        TRY(line_next(context, source, &line));
        if (!line.at)
            break;
        TRY(libsvm_rows_add(context, rows, &line, 1, "the label"));
    }
    return MERCER_OK;
}

Matrix libsvm_rows_matrix(const LibsvmRows *rows) {
    static const double no_value = 0;
    static const int32_t no_index = 0;
    if (rows->count == 0)
        return mercer_matrix_sparse(&no_value, MERCER_FLOAT64, &no_index, &no_index,
                                    sizeof(int32_t), 0, 1);
    return mercer_matrix_sparse(rows->values.bytes, MERCER_FLOAT64, rows->indices.bytes,
                                rows->offsets.bytes, sizeof(int32_t), rows->count,
                                rows->highest + 1);
}

void libsvm_rows_release(LibsvmRows *rows) {
    buffer_release(&rows->leading);
    buffer_release(&rows->values);
    buffer_release(&rows->indices);
    buffer_release(&rows->offsets);
}

/* Whether most of the remaining words are pairs, sound or not. A time of day looks like one, so it
 * takes two to outweigh a label that is no number. */
static bool holds_pairs(Line *line, bool labelled) {
    int64_t pairs = 0, others = 0, index = 0;
    for (skip_query(line); !line_is_empty(line); move_to(line, word_end(line))) {
        const char *value = scan_index(line->at, &index);
        bool pair = value && value + strcspn(value, ":,;|\" \t\r\n#") == word_end(line);
        pairs += pair;
        others += !pair;
    }
    return pairs > others && (labelled || pairs > 1);
}

mercer_status libsvm_recognise(mercer_context *context, Source *source, bool *recognised) {
    *recognised = false;
    for (int i = 0; i < LINES_SAMPLED; i++) {
        Line line;
        TRY(line_next(context, source, &line));
        if (!line.at)
            break;
        const char *end = NULL, *label_end = word_end(&line);
        (void)number_parse(line.at, &end);
        move_to(&line, label_end);
        skip_query(&line);
        if (end == label_end && line_is_empty(&line))
            continue;
        *recognised = holds_pairs(&line, end == label_end);
        break;
    }
    return source_rewind(context, source, 0);
}

static mercer_status read_file(mercer_context *context, const char *path, Source *source,
                               LibsvmRows *rows) {
    TRY(progress_begin(context, "reading"));
    TRY(source_open(context, path, NULL, source));
    TRY(libsvm_rows_read(context, source, INT64_MAX, rows));
    return progress_end(context);
}

mercer_status mercer_libsvm_data_read(mercer_context *context, const char *path,
                                      mercer_libsvm_data **data) {
    REQUIRE(context, data);
    *data = NULL;
    REQUIRE(context, path);
    LibsvmRows *rows = calloc(1, sizeof *rows);
    if (!rows)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    Source source = {0};
    mercer_status status = read_file(context, path, &source, rows);
    source_close(&source);
    if (status == MERCER_OK)
        *data = rows;
    else
        mercer_libsvm_data_destroy(rows);
    return status;
}

mercer_dataset mercer_libsvm_dataset(const mercer_libsvm_data *data) {
    return data ? (mercer_dataset){libsvm_rows_matrix(data), libsvm_rows_labels(data)}
                : (mercer_dataset){0};
}

void mercer_libsvm_data_destroy(mercer_libsvm_data *data) {
    if (data)
        libsvm_rows_release(data);
    free(data);
}
