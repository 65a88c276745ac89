/* The words, numbers and signs of an expression, and errors that point into it. */
#ifndef MERCER_KERNEL_SCANNER_H
#define MERCER_KERNEL_SCANNER_H

#include "base/arena.h"

typedef struct Scanner {
    mercer_context *context;
    Arena *arena;
    const char *text;
    const char *next; /* never at white space */
} Scanner;

typedef struct Word {
    const char *start;
    size_t length; /* 0 where there is no word */
} Word;

/* FAIL, for a mistake at a position in the text. */
#define FAIL_AT(scanner, position, ...)                                                            \
    (context_set_message((scanner)->context, __VA_ARGS__), scanner_point_at(scanner, position),    \
     MERCER_INVALID_ARGUMENT)

#define EXPECTED(scanner, what) FAIL_AT(scanner, (scanner)->next, "expected %s", what)

/* Adds the column, an excerpt and a caret to the context's message. */
void scanner_point_at(const Scanner *scanner, const char *position);

void scanner_move_to(Scanner *scanner, const char *position);

/* Passes over `sign` if it comes next. */
bool scanner_accept(Scanner *scanner, const char *sign);

/* Passes over an identifier: letters, digits, '_' and anything outside ASCII, but no digit first.
 */
Word scanner_word(Scanner *scanner);

bool scanner_at_number(const Scanner *scanner);
bool scanner_at_quote(const Scanner *scanner);

mercer_status scanner_number(Scanner *scanner, double *number);

/* Reads an identifier or a quoted name into the arena. */
mercer_status scanner_name(Scanner *scanner, const char **name);

/* No fewer than the entries of the list whose '[' was just passed, nested lists included. */
int64_t scanner_count_entries(const Scanner *scanner);

bool word_is(Word word, const char *text);

/* The length of the identifier that `text` begins with. */
size_t identifier_length(const char *text);

/* How many of a name's bytes a message should show, without splitting a character. */
int shown_length(const char *name, size_t length);

#endif
