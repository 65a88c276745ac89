#include "io/table.h"

#include "base/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const DELIMITERS[] = {"auto", "tab",   "semicolon", "comma",
                                         "pipe", "space", NULL};
static const char *const DECIMALS[] = {"auto", "point", "comma", NULL};
static const char *const HEADERS[] = {"auto", "yes", "no", NULL};

static const mercer_option OPTIONS[] = {
    {"delimiter", "what separates the cells", MERCER_OPTION_CHOICE,
     offsetof(mercer_table_options, delimiter), 0, DELIMITERS},
    {"decimal", "the decimal mark, which settles what 1,234 means", MERCER_OPTION_CHOICE,
     offsetof(mercer_table_options, decimal), 0, DECIMALS},
    {"header", "whether the first row holds names", MERCER_OPTION_CHOICE,
     offsetof(mercer_table_options, header), 0, HEADERS},
    {"skip", "the number of lines above the table", MERCER_OPTION_NUMBER,
     offsetof(mercer_table_options, skip), 0, NULL},
    {"rows", "read only this many rows", MERCER_OPTION_NUMBER, offsetof(mercer_table_options, rows),
     0, NULL},
    {0}};

void mercer_table_options_init(mercer_table_options *options, size_t size) {
    mercer_table_options defaults = {.size = sizeof defaults, .skip = NAN, .rows = NAN};
    if (options)
        options_initialise(options, size, &defaults);
}

const mercer_option *mercer_table_option_table(void) {
    return OPTIONS;
}

mercer_status table_copy_text(mercer_context *context, mercer_table *table, const char *text,
                              const char **copy) {
    size_t size = strlen(text) + 1;
    char *bytes = NULL;
    ALLOCATE(context, &table->arena, bytes, (int64_t)size);
    *copy = memcpy(bytes, text, size);
    return MERCER_OK;
}

static mercer_status check_count(mercer_context *context, const char *name, double count) {
    if (isnan(count) || (count == floor(count) && count < 0x1p62))
        return MERCER_OK;
    return FAIL(context, MERCER_INVALID_ARGUMENT, "%s must be a whole number below 2^62", name);
}

static mercer_status open_table(mercer_context *context, mercer_table *table, const char *path,
                                const mercer_table_options *given) {
    mercer_table_options *options = &table->options;
    mercer_table_options_init(options, sizeof *options);
    TRY(options_accept(context, OPTIONS, given, options, sizeof *options));
    TRY(check_count(context, "skip", options->skip));
    TRY(check_count(context, "rows", options->rows));
    TRY(table_copy_text(context, table, path, &path));
    if (options->encoding)
        TRY(table_copy_text(context, table, options->encoding, &options->encoding));

    TRY(progress_begin(context, "opening the table"));
    TRY(source_open(context, path, options->encoding, &table->source));
    if (npy_recognise(&table->source)) {
        TRY(npy_load(context, &table->source, &table->npy));
        table->column_count = table->npy.columns;
        return progress_end(context);
    }
    TRY(table_try_libsvm(context, table));
    if (!table->is_libsvm) {
        TRY(table_find_layout(context, table));
        TRY(table_sort_names(context, table));
    }
    return progress_end(context);
}

mercer_status mercer_table_open(mercer_context *context, const char *path,
                                const mercer_table_options *options, mercer_table **table) {
    REQUIRE(context, table);
    *table = NULL;
    REQUIRE(context, path);
    mercer_table *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    mercer_status status = open_table(context, opened, path, options);
    if (status == MERCER_OK)
        *table = opened;
    else
        mercer_table_destroy(opened);
    return status;
}

const char *mercer_table_name(const mercer_table *table) {
    return table ? table->source.name : NULL;
}

int64_t mercer_table_column_count(const mercer_table *table) {
    return table ? table->column_count : 0;
}

const char *const *mercer_table_column_names(const mercer_table *table) {
    return table ? table->names : NULL;
}

bool mercer_table_has_index(const mercer_table *table) {
    return table && table->has_index;
}

bool mercer_table_has_labels(const mercer_table *table) {
    return table && (table->has_index || table->starts_with_words);
}

const char *mercer_table_note(const mercer_table *table, int index) {
    return table && index >= 0 && index < table->note_count ? table->notes[index] : NULL;
}

void mercer_table_destroy(mercer_table *table) {
    if (!table)
        return;
    source_close(&table->source);
    libsvm_rows_release(&table->libsvm);
    record_release(&table->record);
    buffer_release(&table->inputs);
    buffer_release(&table->targets);
    buffer_release(&table->weights);
    buffer_release(&table->text);
    buffer_release(&table->words);
    buffer_release(&table->labels);
    buffer_release(&table->groups);
    arena_release(&table->arena);
    free(table);
}
