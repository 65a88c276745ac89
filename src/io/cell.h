/* What the text of one cell means. */
#ifndef MERCER_IO_CELL_H
#define MERCER_IO_CELL_H

#include <stdbool.h>
#include <stddef.h>

typedef enum CellKind {
    CELL_NUMBER,
    CELL_MISSING,  /* empty, NA, NaN, ? and the like */
    CELL_INFINITE, /* inf, or too large for a double */
    CELL_TEXT
} CellKind;

/* Reads a decimal number whose decimal mark is `mark`, '.' or ','. With `grouped`, the other mark,
 * a space or an apostrophe may separate thousands. */
CellKind cell_parse(const char *cell, char mark, bool grouped, double *value);

/* CELL_NUMBER if it is one in any of those notations. */
CellKind cell_guess(const char *cell, double *value);

/* The first point or comma, or NULL. */
static inline const char *cell_find_mark(const char *cell) {
    while (*cell && *cell != '.' && *cell != ',')
        cell++;
    return *cell ? cell : NULL;
}

/* Whether a number's only mark might separate thousands, as in 1,234 but not in 0,234 or 1,23. */
bool cell_is_ambiguous(const char *cell);

/* Whether this is a word such as "Total". */
bool cell_labels_summary(const char *cell);

/* How many bytes of a text to quote in a message: whole characters, and not many. */
int cell_excerpt(const char *cell);

#endif
