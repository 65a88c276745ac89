/* The names of features, as they are made. */
#ifndef MERCER_GRAM_FEATURES_NAMES_H
#define MERCER_GRAM_FEATURES_NAMES_H

#include "gram/features/map.h"
#include "kernel/program.h"

/* Not "1": a header that holds a number could be taken for data. */
#define CONSTANT_NAME "const"

struct NameList {
    mercer_context *context;
    Arena *arena;
    const char *const *columns;
    const char **names; /* with room for all that will be added */
    int64_t count;
    char *spare; /* names are cut from large blocks */
    size_t spare_bytes;
};

/* A text that lives as long as the names. */
mercer_status name_format(NameList *list, const char **text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Where the next name goes. */
static inline const char **next_name(NameList *list) {
    return &list->names[list->count++];
}

/* The names of a leaf's coordinates: its columns', or z0, z1 and so on if they are mixed. */
mercer_status name_coordinates(NameList *list, const Leaf *leaf, const char ***names);

/* Tells repeats apart: x, x#2, x#3. */
mercer_status number_repeats(NameList *list);

#endif
