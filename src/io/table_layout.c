/* Tells titles, the header and the rows apart, or says why it cannot. */
#include "io/cell.h"
#include "io/sample.h"

#include <math.h>
#include <string.h>

typedef struct Top {
    int row;           /* the sampled row at which the table starts */
    bool is_header;    /* that row holds names */
    bool short_header; /* as R writes: there is no cell above the row labels */
} Top;

#define NOTE(table, ...)                                                                           \
    (void)snprintf((table)->notes[(table)->note_count++], NOTE_CAPACITY, __VA_ARGS__)

/* Whether a row is as long as the table, rather than a title padded with empty cells. */
static bool spans_table(const Sample *sample, const SampledRow *row) {
    if (row->count < sample->width)
        return false;
    int64_t cells = row->numbers + row->words;
    return row->numbers > row->words || sample->width == 1 ||
           (cells > 1 && 2 * cells >= sample->width) || (row->words == 1 && row->filled == 2);
}

static bool is_data(const SampledRow *row) {
    return row->numbers && !row->misfits;
}

/* Whether the rows below one of words start with a label that it has no name for. */
static mercer_status check_short_header(mercer_context *context, mercer_table *table,
                                        const Sample *sample, int row, bool *is_short) {
    const SampledRow *header = &sample->rows[row];
    *is_short = false;
    if (header->numbers || header->count != sample->width - 1 || header->words != header->count ||
        row + 1 == sample->count || !is_data(header + 1))
        return MERCER_OK;
    const char *line = NULL;
    size_t length = 0;
    TRY(source_rewind(context, &table->source, header[1].line - 1));
    TRY(source_next_line(context, &table->source, &line, &length));
    *is_short = line && line[0] == '"' && line[length - 1] != '"';
    return MERCER_OK;
}

static mercer_status find_top_row(mercer_context *context, mercer_table *table,
                                  const Sample *sample, Top *top) {
    for (top->row = 0; top->row < sample->count; top->row++) {
        const SampledRow *row = &sample->rows[top->row];
        TRY(check_short_header(context, table, sample, top->row, &top->short_header));
        if (top->short_header || !isnan(table->options.skip) || spans_table(sample, row))
            return MERCER_OK;
    }
    top->row = 0;
    return MERCER_OK;
}

static mercer_status decide_header(mercer_context *context, mercer_table *table,
                                   const Sample *sample, Top *top) {
    const SampledRow *row = &sample->rows[top->row];
    top->is_header = table->options.header == MERCER_HEADER_YES;
    if (table->options.header != MERCER_HEADER_AUTO)
        return MERCER_OK;
    TRY(source_rewind(context, &table->source, row->line - 1));
    TRY(record_next(context, &table->source, &table->record));
    /* pandas numbers the columns of an unnamed frame: ",0,1,2". */
    bool numbered = row->counting && row->numbers == row->filled - 1 && row->numbers > 0 &&
                    !*record_cell(&table->record, 0) && sample->last_row[0] > top->row;
    /* Words only where the rows below have them too, and no values. */
    bool hollow = row->words && !row->numbers && !row->misfits && top->row + 1 < sample->count &&
                  is_data(row + 1);
    top->is_header = numbered || (row->words && !row->numbers && !hollow);
    /* Years or wavelengths above measurements. */
    bool labels = row->numbers >= 3 && row->integers == row->numbers && row->ascending &&
                  top->row + 1 < sample->count && row[1].numbers && !row[1].integers;
    if (top->is_header || (!row->misfits && !labels && !hollow))
        return MERCER_OK;
    return FAIL_AT(context, &table->source, row->line,
                   ": this could be a header or data, as it %s; give --header yes or --header no, "
                   "or --skip %" PRId64 " if it is a title",
                   labels   ? "counts upward in whole numbers"
                   : hollow ? "has missing values above the numbers"
                            : "mixes numbers and text",
                   row->line);
}

/* Lines above a header are titles. Above bare rows they may be a header or rows gone wrong. */
static mercer_status check_titles(mercer_context *context, mercer_table *table,
                                  const Sample *sample, Top top) {
    if (top.row == 0)
        return MERCER_OK;
    const SampledRow *above = &sample->rows[top.row - 1];
    int64_t skip = sample->rows[top.row].line - 1;
    if (!top.is_header || sample->rows[top.row].numbers > sample->rows[top.row].words)
        return FAIL_AT(context, &table->source, above->line,
                       ": this has %" PRId64 " cell%s, but the rows below have %" PRId64
                       "; to read them without it give --skip %" PRId64 ", or give --delimiter if "
                       "they were split wrongly",
                       above->filled, above->filled == 1 ? "" : "s", sample->width, skip);
    NOTE(table, "the header is on line %" PRId64 ", and the lines above it were passed over",
         skip + 1);
    return MERCER_OK;
}

/* Leaves the names in the table's record, if there are any. numpy.savetxt puts them in a
 * comment. */
static mercer_status load_header(mercer_context *context, mercer_table *table, const Sample *sample,
                                 Top top, bool *found) {
    const SampledRow *row = &sample->rows[top.row];
    Record *record = &table->record;
    *found = top.is_header;
    if (top.is_header) {
        TRY(source_rewind(context, &table->source, row->line - 1));
        return record_next(context, &table->source, record);
    }
    if (!row->comment_line || table->options.header == MERCER_HEADER_NO)
        return MERCER_OK;
    TRY(source_rewind(context, &table->source, row->comment_line - 1));
    mercer_status status = record_from_comment(context, &table->source, record);
    *found = status == MERCER_OK && record->count == sample->width;
    double value = 0;
    for (int64_t j = 0; *found && j < record->count; j++)
        *found = cell_guess(record_cell(record, j), &value) == CELL_TEXT;
    return status == MERCER_BAD_FILE ? MERCER_OK : status;
}

static const char *name_at(const mercer_table *table, Top top, int64_t place) {
    return place < top.short_header ? "" : record_cell(&table->record, place - top.short_header);
}

/* The last columns may be empty in most rows. */
static int64_t width_without_names(const Sample *sample, Top top) {
    int64_t width = sample->width;
    for (int i = top.row; i < sample->count; i++)
        if (sample->rows[i].count == sample->rows[top.row].count)
            width = max_int64(width, sample->rows[i].filled);
    return width;
}

static mercer_status place_columns(mercer_context *context, mercer_table *table,
                                   const Sample *sample, Top top, bool named) {
    Layout *layout = &table->layout;
    int64_t width =
        named ? table->record.filled + top.short_header : width_without_names(sample, top);
    ALLOCATE(context, &table->arena, layout->cells, width);
    ALLOCATE(context, &table->arena, layout->blanks, width);
    for (int64_t j = 0; j < width; j++) {
        bool empty = j >= sample->widest || sample->last_row[j] < top.row + top.is_header;
        if (empty && (named ? !*name_at(table, top, j) : table->column_count == 0))
            layout->blanks[layout->blank_count++] = j;
        else
            layout->cells[table->column_count++] = j;
    }
    if (table->column_count == 0)
        return FAIL(context, MERCER_BAD_FILE, "%s has no table in it", table->source.name);
    return MERCER_OK;
}

static mercer_status name_columns(mercer_context *context, mercer_table *table, Top top) {
    ALLOCATE(context, &table->arena, table->names, table->column_count);
    for (int64_t j = 0; j < table->column_count; j++) {
        const char *name = name_at(table, top, table->layout.cells[j]);
        char made[NOTE_CAPACITY];
        if (j == 0)
            table->has_index = !*name || strcmp(name, "Unnamed: 0") == 0 || strcmp(name, "#") == 0;
        if (j == 0 && name[0] == '#' && name[1])
            name++;
        if (j > 0 && !*name) {
            (void)snprintf(made, sizeof made, "Unnamed: %" PRId64, j);
            name = made;
        }
        TRY(table_copy_text(context, table, name, &table->names[j]));
    }
    return MERCER_OK;
}

mercer_status table_find_layout(mercer_context *context, mercer_table *table) {
    Sample *sample = NULL;
    ALLOCATE(context, &table->arena, sample, 1);
    TRY(sample_take(context, table, sample));
    if (sample->count == 0)
        return FAIL(context, MERCER_BAD_FILE, "%s is empty", table->source.name);

    Top top = {0};
    bool named = false;
    TRY(find_top_row(context, table, sample, &top));
    TRY(decide_header(context, table, sample, &top));
    top.short_header &= top.is_header;
    TRY(check_titles(context, table, sample, top));
    TRY(load_header(context, table, sample, top, &named));
    TRY(place_columns(context, table, sample, top, named));
    if (named)
        TRY(name_columns(context, table, top));

    int64_t first = table->layout.cells[0];
    table->starts_with_words = first < sample->widest && sample->leaning[first] < 0;

    int64_t line = sample->rows[top.row].line;
    if (!top.is_header) {
        if (!named && table->options.header == MERCER_HEADER_AUTO)
            NOTE(table, "line %" PRId64 " is read as data; if it is a header, give --header yes",
                 line);
        record_start(&table->record, table->layout.delimiter);
        TRY(source_rewind(context, &table->source, line - 1));
    }
    table->source.holding = false;
    return MERCER_OK;
}
