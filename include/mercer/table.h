/* Tables in files: delimited text, NumPy's .npy or LIBSVM's format (see libsvm.h), plain or
 * gzipped.
 *
 * Opening a table finds its layout and names. Reading it then streams the rows once, keeping only
 * the columns asked for. Messages name the file, the line and the column, and where a file is
 * ambiguous, the option that settles it, as the command line spells it. */
#ifndef MERCER_TABLE_H
#define MERCER_TABLE_H

#include <mercer/matrix.h>
#include <mercer/options.h>
#include <mercer/output.h>

typedef struct mercer_table mercer_table;

typedef enum mercer_delimiter {
    MERCER_DELIMITER_AUTO,
    MERCER_DELIMITER_TAB,
    MERCER_DELIMITER_SEMICOLON,
    MERCER_DELIMITER_COMMA,
    MERCER_DELIMITER_PIPE,
    MERCER_DELIMITER_SPACE /* any run of spaces and tabs */
} mercer_delimiter;

/* Giving the decimal mark settles what 1,234 means: the other mark groups thousands. */
typedef enum mercer_decimal {
    MERCER_DECIMAL_AUTO,
    MERCER_DECIMAL_POINT,
    MERCER_DECIMAL_COMMA
} mercer_decimal;

typedef enum mercer_header {
    MERCER_HEADER_AUTO,
    MERCER_HEADER_YES,
    MERCER_HEADER_NO
} mercer_header;

typedef struct mercer_table_options {
    size_t size; /* set by the initialiser, so that later releases can add fields */
    mercer_delimiter delimiter;
    mercer_decimal decimal;
    mercer_header header;
    double skip;          /* the lines above the table. Default NaN: found from the file */
    double rows;          /* the most rows to read. Default NaN: all, refusing a row of totals */
    const char *encoding; /* a name that iconv knows; not in the option table. Default UTF-8 */
} mercer_table_options;

/* Columns of a table, by zero-based index. */
typedef struct mercer_columns {
    const int64_t *indices;
    int64_t count;
} mercer_columns;

/* What to read. Any list may be empty, and columns in none of them may hold anything. */
typedef struct mercer_table_request {
    mercer_columns inputs;  /* finite numbers */
    mercer_columns targets; /* the same, but a row in which one is missing is skipped */
    mercer_columns weights; /* at most one column, of numbers that are not negative */
    mercer_columns text;    /* kept as written, to be copied out or encoded */
    mercer_columns groups;  /* at most one column, of numbers or text, with no empty cell */
    bool rounding;          /* whether to note how finely the numbers were written */

    /* Take inputs as mercer/encoding.h does: a missing value is NaN, and a column with a word in it
     * has levels. An input of index -1 is not in the file, and is missing throughout. */
    bool mixed;

    /* A single target may hold words, which are read as NaN until mercer_table_classes. */
    bool labels;
} mercer_table_request;

/* What was read: contiguous row-major arrays that live as long as the table. Only the inputs from
 * LIBSVM's format are sparse. */
typedef struct mercer_table_rows {
    mercer_matrix inputs, targets; /* float64; both have the number of rows read */
    const double *weights;         /* NULL unless asked for */
    const char *const *text;       /* UTF-8 */
    int64_t skipped;               /* rows left out for a missing target */
    const int64_t *groups;         /* equal for equal cells; NULL unless asked for */

    /* If asked for: half the last of a fixed number of decimals, or else the number of significant
     * digits. Each is NaN where it does not apply. Both are for .npy, for whole numbers of under
     * six digits, and for numbers with all of float64's digits. */
    double rounding, digits;

    const mercer_levels *levels; /* one for each input; NULL if none has a word in it */
    const char *first_label;     /* the message if the target must hold numbers, or NULL */
} mercer_table_rows;

/* Sets the defaults: mercer_table_options_init(&options, sizeof options). */
MERCER_API void mercer_table_options_init(mercer_table_options *options, size_t size);

MERCER_API const mercer_option *mercer_table_option_table(void);

/* "-" is standard input, and NULL options stand for the defaults. The caller destroys *table. */
MERCER_API mercer_status mercer_table_open(mercer_context *context, const char *path,
                                           const mercer_table_options *options,
                                           mercer_table **table);

/* What messages call the file. */
MERCER_API const char *mercer_table_name(const mercer_table *table);

MERCER_API int64_t mercer_table_column_count(const mercer_table *table);

/* NULL if the file has no header. They live as long as the table. */
MERCER_API const char *const *mercer_table_column_names(const mercer_table *table);

/* Whether column 0 is an unnamed column of row labels, as pandas and R write. */
MERCER_API bool mercer_table_has_index(const mercer_table *table);

/* Whether column 0 is that, or holds more words than numbers in the first rows. */
MERCER_API bool mercer_table_has_labels(const mercer_table *table);

/* Sentences on how the file was understood, which the user should see. NULL after the last. */
MERCER_API const char *mercer_table_note(const mercer_table *table, int index);

/* Sets *column to the one with this name, or failing that, with this name but for ASCII case and
 * stray spaces; to -1 if there is none. Fails if there are several. Takes O(log columns) time. */
MERCER_API mercer_status mercer_table_find(mercer_context *context, const mercer_table *table,
                                           const char *name, int64_t *column);

/* Reads the rows, which can be done once. Numbers are correctly rounded. */
MERCER_API mercer_status mercer_table_read(mercer_context *context, mercer_table *table,
                                           const mercer_table_request *request,
                                           mercer_table_rows *rows);

/* Takes the one target of the rows that were read as classes, and rewrites it to suit them. Labels
 * are one class if they are equal numbers, or differ only in ASCII case and stray spaces. Each has
 * its commonest spelling. They are sorted, and live as long as the table. */
MERCER_API mercer_status mercer_table_classes(mercer_context *context, mercer_table *table,
                                              const mercer_table_rows *rows,
                                              mercer_classes *classes);

MERCER_API void mercer_table_destroy(mercer_table *table);

/* Writes CSV: a header unless `names` is NULL, then for each row `text_columns` cells of `text`
 * (row-major) and that row of `numbers`, which read back exactly. Text that a spreadsheet would
 * run as a formula gets an apostrophe in front. */
MERCER_API mercer_status mercer_table_write_csv(mercer_context *context, mercer_output *output,
                                                const char *const *names, const char *const *text,
                                                int64_t text_columns, const mercer_matrix *numbers);

/* Writes a .npy file in the matrix's precision. */
MERCER_API mercer_status mercer_table_write_npy(mercer_context *context, mercer_output *output,
                                                const mercer_matrix *numbers);

#endif
