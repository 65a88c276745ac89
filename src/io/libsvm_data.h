/* LIBSVM's text: lines of a few numbers followed by index:value pairs. Its data and its models are
 * both made of them. */
#ifndef MERCER_IO_LIBSVM_DATA_H
#define MERCER_IO_LIBSVM_DATA_H

#include "base/matrix.h"
#include "io/source.h"

#include <mercer/libsvm.h>

/* The significant digits that LIBSVM writes. */
enum {
    FEW_DIGITS = 6,
    MANY_DIGITS = 17
};

/* What is left of a line, without its comment. It starts at a word, unless it is empty. */
typedef struct Line {
    const Source *source;
    const char *at, *end;
    bool terminated; /* by a line ending, rather than by the end of the file */
} Line;

/* The next line that has a word in it. At the end of the file, line->at is NULL. */
mercer_status line_next(mercer_context *context, Source *source, Line *line);

/* The same in a file that a program wrote, where a line without its ending was cut. */
mercer_status line_next_whole(mercer_context *context, Source *source, Line *line);

static inline bool line_is_empty(const Line *line) {
    return line->at == line->end;
}

/* Moves past the next word, if it is this one. */
bool line_take_word(Line *line, const char *word);

/* Takes a finite number, or a whole one within bounds. Messages call it `what`. */
mercer_status line_take_number(mercer_context *context, Line *line, const char *what,
                               double *value);
mercer_status line_take_whole(mercer_context *context, Line *line, const char *what, int64_t least,
                              int64_t most, int64_t *value);

/* Fails unless nothing is left. */
mercer_status line_finish(mercer_context *context, const Line *line);

/* Fails, saying that `what` was expected, and quoting the next word. */
mercer_status line_fail(mercer_context *context, const Line *line, const char *what);

/* Start as `LibsvmRows rows = {0}`. Zeros are not stored. */
typedef struct mercer_libsvm_data {
    Buffer leading;                  /* each row's label, or its coefficients */
    Buffer values, indices, offsets; /* the last two of int32_t */
    int64_t count;
    int64_t highest; /* of the indices written */
    bool has_zero;   /* index 0 was written */
} LibsvmRows;

/* Reads the rest of a line as a row that starts with `leading` numbers, each called `what`. */
mercer_status libsvm_rows_add(mercer_context *context, LibsvmRows *rows, Line *line,
                              int64_t leading, const char *what);

/* Reads a data file's rows, but no more than `most`. */
mercer_status libsvm_rows_read(mercer_context *context, Source *source, int64_t most,
                               LibsvmRows *rows);

/* The entries, with index j in column j. */
Matrix libsvm_rows_matrix(const LibsvmRows *rows);

static inline Matrix libsvm_rows_labels(const LibsvmRows *rows) {
    return mercer_matrix_float64((const double *)rows->leading.bytes, rows->count, 1);
}

/* With a precomputed kernel, index 0 holds the number of a training row. */
static inline bool libsvm_is_row_number(double number, int64_t rows) {
    return number >= 1 && number <= (double)rows && number == (double)(int64_t)number;
}

void libsvm_rows_release(LibsvmRows *rows);

/* Tells from its first row with a feature whether a source, which is holding, is a data file. */
mercer_status libsvm_recognise(mercer_context *context, Source *source, bool *recognised);

#endif
