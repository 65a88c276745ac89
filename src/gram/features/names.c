#include "gram/features/names.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    BLOCK_BYTES = 1 << 16,
    ROWS_PER_NAME = 4 /* a typical name and its pointer, in doubles */
};

mercer_status name_format(NameList *list, const char **text, const char *format, ...) {
    for (;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(list->spare, list->spare_bytes, format, arguments);
        va_end(arguments);
        if (length < 0)
            return FAIL(list->context, MERCER_INVALID_ARGUMENT, "a feature's name is too long");
        size_t size = (size_t)length + 1;
        if (size <= list->spare_bytes) {
            *text = list->spare;
            list->spare += size;
            list->spare_bytes -= size;
            return MERCER_OK;
        }
        list->spare_bytes = size + BLOCK_BYTES;
        ALLOCATE(list->context, list->arena, list->spare, (int64_t)list->spare_bytes);
    }
}

static mercer_status number_names(NameList *list, const char *stem, int64_t count,
                                  const char **names) {
    for (int64_t j = 0; j < count; j++)
        TRY(name_format(list, &names[j], "%s%" PRId64, stem, j));
    return MERCER_OK;
}

mercer_status name_coordinates(NameList *list, const Leaf *leaf, const char ***names) {
    ALLOCATE(list->context, list->arena, *names, leaf->depth + 1);
    if (leaf->mixing)
        return number_names(list, "z", leaf->depth, *names);
    for (int64_t j = 0; j < leaf->depth; j++)
        TRY(name_format(list, &(*names)[j], leaf->embedding == EMBED_UNIT ? "unit(%s)" : "%s",
                        list->columns[leaf_column(leaf, j)]));
    return MERCER_OK;
}

static mercer_status count_names(NameList *list, Arena *arena) {
    json_t *counts = json_object();
    TRY(adopt_json(list->context, arena, counts));
    for (const char **name = list->names; name < list->names + list->count; name++) {
        json_int_t count = json_integer_value(json_object_get(counts, *name)) + 1;
        if (json_object_set_new_nocheck(counts, *name, json_integer(count)) != 0)
            return FAIL(list->context, MERCER_OUT_OF_MEMORY, "out of memory");
        if (count > 1)
            TRY(name_format(list, name, "%s#%" JSON_INTEGER_FORMAT, *name, count));
    }
    return MERCER_OK;
}

mercer_status number_repeats(NameList *list) {
    Arena arena = {0};
    return arena_finish(&arena, count_names(list, &arena));
}

mercer_status feature_map_names(mercer_context *context, Arena *arena, const FeatureMap *map,
                                const char *const *column_names, int64_t column_count,
                                const char ***names) {
    TRY(feature_check_memory(context, map->dimension, ROWS_PER_NAME));
    NameList list = {context, arena, .columns = column_names};
    ALLOCATE(context, arena, list.names, map->dimension);
    *names = list.names;
    if (!map->name)
        return number_names(&list, map->stem, map->dimension, list.names);
    if (!column_names) {
        const char **numbered;
        ALLOCATE(context, arena, numbered, column_count);
        TRY(number_names(&list, "x", column_count, numbered));
        list.columns = numbered;
    }
    return map->name(&list, map);
}
