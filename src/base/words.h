/* Comparing text as people type it. */
#ifndef MERCER_BASE_WORDS_H
#define MERCER_BASE_WORDS_H

#include "base/arena.h"

/* An order that ignores ASCII case, spaces at the ends, and the length of a run of spaces. */
int words_compare_loosely(const char *a, const char *b);

/* A refinement of that order, in which only the same bytes are equal. */
int words_compare_exactly(const char *a, const char *b);

/* A copy without spaces at the ends, and with one for each run of them. */
mercer_status words_tidy(mercer_context *context, Arena *arena, const char *text,
                         const char **tidy);

#endif
