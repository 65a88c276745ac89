/* A new file that takes a path's place in one step. Functions return false and set errno when they
 * fail. */
#ifndef MERCER_IO_REPLACEMENT_H
#define MERCER_IO_REPLACEMENT_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct Replacement {
    int folder; /* held open, so that a change of working directory does no harm */
    char name[NAME_MAX + 1];
    char draft_name[NAME_MAX + 1]; /* empty while the new file has no name of its own */
} Replacement;

#define NO_REPLACEMENT ((Replacement){.folder = -1})

/* Creates the new file beside `path`, which is no symbolic link, for the caller to write and close.
 * `old` describes the file that is there now, or is NULL. */
bool replacement_begin(Replacement *replacement, const char *path, const struct stat *old,
                       int *file);

/* Flushes the new file to disk and renames it. */
bool replacement_commit(Replacement *replacement, int file);

/* Removes the new file unless it was committed. */
void replacement_end(Replacement *replacement);

#endif
