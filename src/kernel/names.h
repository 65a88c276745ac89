/* Finding columns by name. */
#ifndef MERCER_KERNEL_NAMES_H
#define MERCER_KERNEL_NAMES_H

#include "kernel/tree.h"

typedef struct NameIndex {
    const char *const *names;
    int64_t count;
    Column *sorted; /* made by the first search */
} NameIndex;

/* Sets column->index to the one column of exactly that name, or else to the one whose name differs
 * only in ASCII case and surrounding spaces. */
mercer_status names_find(mercer_context *context, Arena *arena, NameIndex *index, Column *column);

#endif
