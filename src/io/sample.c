#include "io/sample.h"

#include "io/cell.h"

#include <math.h>

/* A sample of long rows stops early. */
enum {
    SAMPLE_BYTES = 1 << 20,
    LEAST_ROWS = 8
};

static SampledRow describe_row(const Record *record, const int *leaning) {
    SampledRow row = {.line = record->line,
                      .comment_line = record->comment_line,
                      .count = record->count,
                      .filled = record->filled,
                      .ascending = true,
                      .counting = true};
    double value = 0, previous = -INFINITY;
    for (int64_t j = 0; j < record->filled; j++) {
        CellKind kind = cell_guess(record_cell(record, j), &value);
        row.words += kind == CELL_TEXT;
        row.misfits += kind == CELL_TEXT && leaning && leaning[j] >= 0;
        if (kind != CELL_NUMBER)
            continue;
        row.integers += value == floor(value);
        row.ascending &= value > previous;
        row.counting &= value == (double)row.numbers++;
        previous = value;
    }
    return row;
}

static mercer_status restart(mercer_context *context, mercer_table *table,
                             mercer_delimiter delimiter) {
    record_start(&table->record, delimiter);
    return source_rewind(context, &table->source, (int64_t)fmax(table->options.skip, 0));
}

static mercer_status scan_rows(mercer_context *context, mercer_table *table,
                               mercer_delimiter delimiter, Sample *sample) {
    sample->count = 0;
    sample->widest = 0;
    TRY(restart(context, table, delimiter));
    while (sample->count < SAMPLE_ROWS &&
           (sample->count < LEAST_ROWS || table->source.position < SAMPLE_BYTES)) {
        TRY(record_next(context, &table->source, &table->record));
        if (!table->record.count)
            break;
        SampledRow row = describe_row(&table->record, NULL);
        sample->rows[sample->count++] = row;
        sample->widest = max_int64(sample->widest, row.filled);
    }
    return MERCER_OK;
}

/* Rows vote with their numbers, so that titles count for little. */
static int64_t usual_width(const Sample *sample) {
    int64_t width = 0, most_votes = -1;
    for (int i = 0; i < sample->count; i++) {
        int64_t filled = sample->rows[i].filled, votes = 0;
        for (int k = 0; k < sample->count; k++)
            if (sample->rows[k].filled == filled)
                votes += 1 + SAMPLE_ROWS * sample->rows[k].numbers;
        if (votes > most_votes) {
            most_votes = votes;
            width = filled;
        }
    }
    return width;
}

/* The right delimiter gives the most numbers in rows of one length, and then the fewest words.
 * Where there are no numbers, it gives the most cells. */
static double merit(const Sample *sample, mercer_delimiter delimiter) {
    double best = 0;
    for (int i = 0; i < sample->count; i++) {
        double numbers = 0, words = 0;
        for (int k = 0; k < sample->count; k++) {
            if (sample->rows[k].count != sample->rows[i].count)
                continue;
            numbers += (double)sample->rows[k].numbers;
            words += (double)sample->rows[k].words;
        }
        if (numbers > 0)
            best = fmax(best, numbers + 0.5 / (1 + words));
        else if (delimiter != MERCER_DELIMITER_SPACE)
            best = fmax(best, words / (1 + words));
    }
    return best;
}

static mercer_status choose_delimiter(mercer_context *context, mercer_table *table,
                                      Sample *sample) {
    mercer_delimiter chosen = MERCER_DELIMITER_COMMA;
    double best = 0;
    bool splits = false;
    for (mercer_delimiter tried = MERCER_DELIMITER_TAB; tried <= MERCER_DELIMITER_SPACE; tried++) {
        /* Quotes look misplaced under the wrong delimiter. A real fault will show again. */
        mercer_status status = scan_rows(context, table, tried, sample);
        if (status != MERCER_BAD_FILE)
            TRY(status);
        double found = merit(sample, tried);
        if (found > best || (status != MERCER_OK && sample->widest > 1 && !splits &&
                             tried != MERCER_DELIMITER_SPACE)) {
            best = fmax(best, found);
            splits = sample->widest > 1;
            chosen = tried;
        }
    }
    table->layout.delimiter = chosen;
    return MERCER_OK;
}

static mercer_status weigh_columns(mercer_context *context, mercer_table *table, Sample *sample) {
    ALLOCATE(context, &table->arena, sample->leaning, sample->widest);
    ALLOCATE(context, &table->arena, sample->last_row, sample->widest);
    for (int64_t j = 0; j < sample->widest; j++)
        sample->last_row[j] = -1;
    TRY(restart(context, table, table->layout.delimiter));
    for (int i = 0; i < sample->count; i++) {
        TRY(record_next(context, &table->source, &table->record));
        for (int64_t j = 0; j < table->record.filled; j++) {
            const char *cell = record_cell(&table->record, j);
            double value = 0;
            CellKind kind = cell_guess(cell, &value);
            if (sample->rows[i].numbers)
                sample->leaning[j] += (kind == CELL_NUMBER) - (kind == CELL_TEXT);
            if (*cell)
                sample->last_row[j] = i;
        }
    }
    return MERCER_OK;
}

mercer_status sample_take(mercer_context *context, mercer_table *table, Sample *sample) {
    table->layout.delimiter = table->options.delimiter;
    if (table->layout.delimiter == MERCER_DELIMITER_AUTO)
        TRY(choose_delimiter(context, table, sample));
    TRY(scan_rows(context, table, table->layout.delimiter, sample));
    sample->width = usual_width(sample);
    TRY(weigh_columns(context, table, sample));
    TRY(restart(context, table, table->layout.delimiter));
    for (int i = 0; i < sample->count; i++) {
        TRY(record_next(context, &table->source, &table->record));
        sample->rows[i] = describe_row(&table->record, sample->leaning);
    }
    return MERCER_OK;
}
