/* The one pass over a table's rows. */
#include "base/number.h"
#include "base/state.h"
#include "base/words.h"
#include "io/bulk.h"
#include "io/cell.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    PLACE_CAPACITY = 512,
    LEAST_SUMMED = 4 /* fewer numbers add up to the next one too often by chance */
};

typedef struct Reading {
    mercer_context *context;
    mercer_table *table;
    const mercer_table_request *request;
    int64_t seen, kept; /* rows so far */
    char mark;          /* the decimal mark, or 0 before any number has one */
    bool mark_is_sure;
    char doubt[MESSAGE_CAPACITY]; /* the complaint if the mark never becomes sure */
    int64_t last_line, labelled_line, labelled_count;
    json_t *group_labels; /* for each text seen */
    const char *first_label;
    bool sure_label, numeric_label; /* whether the target has had such a word, and a number */
} Reading;

static const char *cell_at(const Reading *reading, int64_t column, char text[NUMBER_CAPACITY]) {
    const mercer_table *table = reading->table;
    if (!table->npy.columns)
        return record_cell(&table->record, table->layout.cells[column]);
    number_format(npy_entry(&table->source, &table->npy, reading->seen, column), text);
    return text;
}

static mercer_status fail_in_cell(const Reading *reading, int64_t column, const char *cause) {
    const mercer_table *table = reading->table;
    char text[NUMBER_CAPACITY], place[PLACE_CAPACITY];
    const char *cell = cell_at(reading, column, text);
    const char *name = table->names ? table->names[column] : "";
    if (*name)
        (void)snprintf(place, sizeof place, "'%.*s'", cell_excerpt(name), name);
    else
        (void)snprintf(place, sizeof place, "%" PRId64, column);
    return FAIL(reading->context, MERCER_BAD_FILE, "%s, %s %" PRId64 ", column %s: '%.*s' %s",
                table->source.name, table->npy.columns ? "row" : "line",
                table->npy.columns ? reading->seen : table->record.line, place, cell_excerpt(cell),
                cell, cause);
}

/* The first number with a mark chooses it. It is sure once a number cannot be thousands. */
static void learn_mark(Reading *reading, int64_t column, const char *cell, char mark) {
    bool usual = mark == '.' && reading->table->layout.delimiter != MERCER_DELIMITER_SEMICOLON;
    reading->mark_is_sure = usual || !cell_is_ambiguous(cell);
    if (!reading->mark && !reading->mark_is_sure) {
        (void)fail_in_cell(reading, column,
                           "could have decimals or thousands; name the decimal mark with "
                           "--decimal point or --decimal comma");
        memcpy(reading->doubt, reading->context->message, sizeof reading->doubt);
    }
    reading->mark = mark;
}

/* Thousands need no option where there is one way to read them: 1,234.5 or 1 234. */
static bool parse_grouped(Reading *reading, const char *cell, double *value) {
    double other = 0;
    bool point = cell_parse(cell, '.', true, value) == CELL_NUMBER;
    bool comma = cell_parse(cell, ',', true, &other) == CELL_NUMBER;
    if (point == comma)
        return point && *value == other;
    char mark = point ? '.' : ',';
    if (reading->mark && reading->mark != mark)
        return false;
    reading->mark = mark;
    reading->mark_is_sure = true;
    *value = point ? *value : other;
    return true;
}

static CellKind parse_cell(Reading *reading, int64_t column, double *value) {
    const mercer_table *table = reading->table;
    if (table->npy.columns) {
        *value = npy_entry(&table->source, &table->npy, reading->seen, column);
        return isnan(*value) ? CELL_MISSING : isinf(*value) ? CELL_INFINITE : CELL_NUMBER;
    }
    const char *cell = record_cell(&table->record, table->layout.cells[column]);
    bool given = table->options.decimal != MERCER_DECIMAL_AUTO;
    const char *mark = reading->mark_is_sure ? NULL : cell_find_mark(cell);
    const char *tried = reading->mark ? &reading->mark : mark ? mark : ".";
    CellKind kind = cell_parse(cell, *tried, given, value);
    if (kind == CELL_NUMBER && mark)
        learn_mark(reading, column, cell, *mark);
    if (kind == CELL_TEXT && !given && parse_grouped(reading, cell, value))
        kind = CELL_NUMBER;
    if (kind == CELL_NUMBER && digits_wanted(&table->digits))
        digits_note(&reading->table->digits, cell, cell + strlen(cell), reading->mark);
    return kind;
}

static bool is_all_words(const Record *record) {
    double value = 0;
    for (int64_t j = 0; j < record->filled; j++)
        if (cell_guess(record_cell(record, j), &value) == CELL_NUMBER)
            return false;
    return record->filled > 1;
}

static mercer_status refuse_cell(const Reading *reading, int64_t column, CellKind kind) {
    char text[NUMBER_CAPACITY];
    const char *cell = cell_at(reading, column, text);
    double value = 0;
    const char *cause =
        reading->request->mixed
            ? "is not a number; correct or empty the cell, or choose other columns with -x"
            : "is not a number; to leave its column out, choose the others with -x";
    const Record *record = &reading->table->record;
    bool is_target = false;
    for (int64_t j = 0; j < reading->request->targets.count; j++)
        is_target |= reading->request->targets.indices[j] == column;
    if (reading->seen == 0 && reading->table->names && is_all_words(record))
        cause = "is not a number; if the line holds units, put '# ' before it, and if it is the "
                "header, give --skip for the lines above it";
    else if (kind == CELL_MISSING)
        cause = "is a missing value; fill it in, or choose other columns with -x";
    else if (kind == CELL_INFINITE)
        cause = "is not a finite number";
    else if (cell_labels_summary(cell))
        cause = "is not a number; remove a row of totals, or stop before it with --rows";
    else if (reading->seen == 0 && is_target && cell_guess(cell, &value) != CELL_NUMBER)
        cause = "is not a number, but a target must be one; -y chooses the target";
    else if (cell_guess(cell, &value) == CELL_NUMBER)
        cause = reading->table->options.decimal
                    ? "is not a number with the decimal mark that --decimal names"
                    : "has another decimal mark than the numbers before it; if one mark groups "
                      "thousands, name the other with --decimal point or --decimal comma";
    return fail_in_cell(reading, column, cause);
}

/* A cell among mixed inputs that is not a number. One that only fails to be a number by its size or
 * its decimal mark does not start a column of text. */
static mercer_status read_word(Reading *reading, int64_t input, CellKind kind, double *value) {
    mercer_table *table = reading->table;
    mercer_columns inputs = reading->request->inputs;
    char text[NUMBER_CAPACITY];
    const char *cell = cell_at(reading, inputs.indices[input], text);
    if (kind != CELL_MISSING && !table_has_words(table, input)) {
        mercer_status refusal = refuse_cell(reading, inputs.indices[input], kind);
        if (cell_guess(cell, value) == CELL_NUMBER)
            return refusal;
    }
    *value = NAN;
    return kind == CELL_MISSING
               ? MERCER_OK
               : table_add_word(reading->context, table, inputs.count, reading->kept, input, cell);
}

/* Adds a row to `buffer`. With `missing`, a missing value is reported there and not refused. */
static mercer_status read_numbers(Reading *reading, mercer_columns columns, Buffer *buffer,
                                  bool *missing) {
    size_t row_bytes = (size_t)columns.count * sizeof(double);
    buffer->size = (size_t)reading->kept * row_bytes;
    TRY(buffer_reserve(reading->context, buffer, row_bytes));
    double *values = (double *)(buffer->bytes + buffer->size);
    bool mixed = reading->request->mixed && buffer == &reading->table->inputs;
    for (int64_t j = 0; j < columns.count; j++) {
        if (columns.indices[j] < 0)
            continue;
        CellKind kind = parse_cell(reading, columns.indices[j], &values[j]);
        if (kind != CELL_NUMBER && mixed)
            TRY(read_word(reading, j, kind, &values[j]));
        else if (kind == CELL_MISSING && missing)
            *missing = true;
        else if (kind != CELL_NUMBER)
            return refuse_cell(reading, columns.indices[j], kind);
        else if (buffer == &reading->table->weights && values[j] < 0)
            return fail_in_cell(reading, columns.indices[j], "is negative, so it is no weight");
    }
    return MERCER_OK;
}

/* Labels are compared as text: long identifiers would collide as numbers. */
static mercer_status read_group(Reading *reading, int64_t column) {
    char text[NUMBER_CAPACITY];
    const char *cell = cell_at(reading, column, text);
    if (!*cell)
        return fail_in_cell(reading, column, "is empty, but every row needs a group");
    json_t *known = json_object_get(reading->group_labels, cell);
    int64_t label = known ? json_integer_value(known) : reading->kept;
    if (!known && json_object_set_new_nocheck(reading->group_labels, cell, json_integer(label)))
        return FAIL(reading->context, MERCER_OUT_OF_MEMORY, "out of memory");
    return buffer_append(reading->context, &reading->table->groups, &label, sizeof label);
}

/* "none" and "-" are labels among words, but gaps among numbers. Rows that were kept for them are
 * given back if the target's first other cell is a number. */
static void forget_rows(Reading *reading) {
    mercer_table *table = reading->table;
    reading->kept = 0;
    reading->first_label = NULL;
    table->labels.size = table->text.size = table->groups.size = table->words.size = 0;
    table->vocabularies = NULL;
    json_object_clear(reading->group_labels);
}

static mercer_status read_label(Reading *reading, int64_t column, bool *missing) {
    mercer_table *table = reading->table;
    char text[NUMBER_CAPACITY];
    const char *cell = cell_at(reading, column, text);
    double value = 0;
    CellKind kind = parse_cell(reading, column, &value);
    bool doubtful = !words_compare_loosely(cell, "none") || !words_compare_loosely(cell, "-");
    *missing = kind == CELL_MISSING && (!doubtful || reading->numeric_label);
    if (*missing)
        return MERCER_OK;
    if (kind == CELL_NUMBER && !reading->numeric_label && !reading->sure_label)
        forget_rows(reading);
    reading->numeric_label |= kind == CELL_NUMBER;
    reading->sure_label |= kind != CELL_NUMBER && !doubtful;
    if (kind != CELL_NUMBER && !reading->first_label) {
        (void)refuse_cell(reading, column, kind);
        TRY(table_copy_text(reading->context, table, reading->context->message,
                            &reading->first_label));
    }
    value = kind == CELL_NUMBER ? value : NAN;
    TRY(buffer_append(reading->context, &table->labels, cell, strlen(cell) + 1));
    table->targets.size = (size_t)reading->kept * sizeof value;
    return buffer_append(reading->context, &table->targets, &value, sizeof value);
}

static mercer_status read_row(Reading *reading) {
    mercer_table *table = reading->table;
    const mercer_table_request *request = reading->request;
    bool missing = false;
    if (request->labels && request->targets.count == 1)
        TRY(read_label(reading, request->targets.indices[0], &missing));
    else
        TRY(read_numbers(reading, request->targets, &table->targets, &missing));
    if (missing)
        return MERCER_OK;
    TRY(read_numbers(reading, request->inputs, &table->inputs, NULL));
    TRY(read_numbers(reading, request->weights, &table->weights, NULL));
    for (int64_t j = 0; j < request->text.count; j++) {
        char text[NUMBER_CAPACITY];
        const char *cell = cell_at(reading, request->text.indices[j], text);
        TRY(buffer_append(reading->context, &table->text, cell, strlen(cell) + 1));
    }
    if (request->groups.count)
        TRY(read_group(reading, request->groups.indices[0]));
    reading->kept++;
    reading->last_line = table->record.line;
    return MERCER_OK;
}

static mercer_status check_shape(const Reading *reading) {
    const mercer_table *table = reading->table;
    const Record *record = &table->record;
    int64_t width = table->layout.cells[table->column_count - 1] + 1;
    if (record->count < width || record->filled > width)
        return FAIL_AT(reading->context, &table->source, record->line,
                       ": expected %" PRId64 " cells, found %" PRId64 "; %s", width,
                       record->count < width ? record->count : record->filled,
                       record->count < width
                           ? "if the table ends above this line, stop there with --rows"
                           : "a cell with the delimiter in it needs quotes");
    for (int64_t j = 0; j < table->layout.blank_count; j++)
        if (*record_cell(record, table->layout.blanks[j]))
            return FAIL_AT(reading->context, &table->source, record->line,
                           ": cell %" PRId64 " lies in a column that has no name and starts empty",
                           table->layout.blanks[j]);
    return MERCER_OK;
}

static mercer_status advance(Reading *reading, bool *found) {
    mercer_table *table = reading->table;
    if (table->npy.columns) {
        *found = reading->seen < table->npy.rows;
        return progress_report(reading->context,
                               (double)reading->seen / (double)(table->npy.rows + 1));
    }
    TRY(record_next(reading->context, &table->source, &table->record));
    *found = table->record.count > 0;
    if (!*found)
        return MERCER_OK;
    if (cell_labels_summary(record_cell(&table->record, table->layout.cells[0]))) {
        reading->labelled_line = table->record.line;
        reading->labelled_count++;
    }
    return check_shape(reading);
}

static mercer_status read_rows(Reading *reading) {
    mercer_table *table = reading->table;
    Bulk bulk;
    TRY(bulk_start(reading->context, table, reading->request, &bulk));
    while (!((double)reading->seen >= table->options.rows)) {
        bool found = false;
        TRY(advance(reading, &found));
        if (!found)
            break;
        TRY(read_row(reading));
        int64_t count = 0;
        TRY(bulk_read(reading->context, &bulk, (char)(reading->mark_is_sure ? reading->mark : 0),
                      reading->kept, &count));
        reading->seen += 1 + count;
        reading->kept += count;
        reading->last_line = count ? table->source.line : reading->last_line;
    }
    return MERCER_OK;
}

/* Whether the last entry of each column is the sum of the others. Counts the terms, too. */
static bool ends_in_sums(Matrix a, int64_t *most_terms) {
    for (int64_t j = 0; j < a.columns; j++) {
        double sum = 0, last = matrix_get(a, a.rows - 1, j);
        if (isnan(last))
            continue;
        int64_t terms = 0;
        for (int64_t i = 0; i + 1 < a.rows; i++) {
            double term = matrix_get(a, i, j);
            sum += isnan(term) ? 0 : term;
            terms += fabs(term) > 0;
        }
        /* A spreadsheet saves a sum as it shows it, often to six digits. */
        if (!(fabs(sum - last) <= 1e-5 * fabs(last)))
            return false;
        *most_terms = max_int64(*most_terms, last != 0 ? terms : 0);
    }
    return true;
}

static mercer_status check_totals(const Reading *reading, const mercer_table_rows *rows) {
    const mercer_table *table = reading->table;
    if (table->npy.columns || !isnan(table->options.rows) || reading->kept < 2)
        return MERCER_OK;
    int64_t terms = 0;
    bool labelled = reading->labelled_count == 1 && reading->labelled_line == reading->last_line;
    if (!labelled && !(ends_in_sums(rows->inputs, &terms) && ends_in_sums(rows->targets, &terms) &&
                       terms >= LEAST_SUMMED))
        return MERCER_OK;
    return FAIL_AT(reading->context, &table->source, reading->last_line,
                   ": this looks like a row of totals; give --rows %" PRId64
                   " to leave it out, or --rows %" PRId64 " if it is data",
                   reading->seen - 1, reading->seen);
}

static mercer_status hand_over(const Reading *reading, mercer_table_rows *rows) {
    mercer_table *table = reading->table;
    const mercer_table_request *request = reading->request;
    int64_t count = reading->kept, cells = count * request->text.count;
    const char **text = NULL, *cell = table->text.bytes;
    ALLOCATE(reading->context, &table->arena, text, cells);
    for (int64_t k = 0; k < cells; k++, cell += strlen(cell) + 1)
        text[k] = cell;
    *rows = (mercer_table_rows){
        mercer_matrix_float64((double *)table->inputs.bytes, count, request->inputs.count),
        mercer_matrix_float64((double *)table->targets.bytes, count, request->targets.count),
        request->weights.count ? (double *)table->weights.bytes : NULL,
        text,
        reading->seen - count,
        request->groups.count ? (int64_t *)table->groups.bytes : NULL,
        NAN,
        NAN,
        NULL,
        reading->first_label};
    digits_conclude(&table->digits, &rows->rounding, &rows->digits);
    for (int64_t j = 0; count && j < request->inputs.count; j++)
        if (request->inputs.indices[j] < 0)
            matrix_fill(matrix_columns(rows->inputs, j, 1), NAN);
    return MERCER_OK;
}

static mercer_status check_request(mercer_context *context, const mercer_table *table,
                                   const mercer_table_request *request) {
    const mercer_columns lists[] = {request->inputs, request->targets, request->weights,
                                    request->text, request->groups};
    if (table->was_read)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s was read already", table->source.name);
    if (request->weights.count > 1 || request->groups.count > 1)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s must be a single column",
                    request->weights.count > 1 ? "weights" : "groups");
    for (size_t k = 0; k < sizeof lists / sizeof *lists; k++) {
        if (k == 0 && table->is_libsvm && !lists[k].indices &&
            lists[k].count == table->column_count - 1)
            continue;
        if (lists[k].count < 0 || (lists[k].count && !lists[k].indices))
            return FAIL(context, MERCER_INVALID_ARGUMENT, "request has a malformed list");
        for (int64_t j = 0; j < lists[k].count; j++)
            if (lists[k].indices[j] < (k == 0 && request->mixed ? -1 : 0) ||
                lists[k].indices[j] >= table->column_count)
                return FAIL(context, MERCER_INVALID_ARGUMENT, "%s has no column %" PRId64,
                            table->source.name, lists[k].indices[j]);
    }
    return MERCER_OK;
}

mercer_status mercer_table_read(mercer_context *context, mercer_table *table,
                                const mercer_table_request *request, mercer_table_rows *rows) {
    REQUIRE(context, table);
    REQUIRE(context, request);
    REQUIRE(context, rows);
    TRY(check_request(context, table, request));
    table->was_read = true;
    if (table->is_libsvm)
        return table_read_libsvm(context, table, request, rows);
    table->digits.wanted = request->rounding;
    Reading reading = {.context = context, .table = table, .request = request};
    if (table->options.decimal != MERCER_DECIMAL_AUTO) {
        reading.mark = table->options.decimal == MERCER_DECIMAL_COMMA ? ',' : '.';
        reading.mark_is_sure = true;
    }
    reading.group_labels = json_object();
    TRY(adopt_json(context, &table->arena, reading.group_labels));
    TRY(progress_begin(context, "reading"));
    TRY(read_rows(&reading));
    if (reading.mark && !reading.mark_is_sure)
        return FAIL(context, MERCER_BAD_FILE, "%s", reading.doubt);
    TRY(hand_over(&reading, rows));
    TRY(check_totals(&reading, rows));
    TRY(table_number_levels(context, table, rows->inputs, &rows->levels));
    source_close(&table->source);
    return progress_end(context);
}
