/* An arena owns allocations and releases them together, so that a function can return at its first
 * failure. Start one as `Arena arena = {0}`. */
#ifndef MERCER_BASE_ARENA_H
#define MERCER_BASE_ARENA_H

#include "base/context.h"

typedef struct Arena {
    struct Holding *newest;
} Arena;

/* `count` zeroed items. Returns NULL, with a message, when out of memory. */
void *arena_allocate(mercer_context *context, Arena *arena, int64_t count, size_t size);

/* The same for bulk data: not zeroed, aligned to a cache line, and in huge pages if large. */
void *arena_allocate_bulk(mercer_context *context, Arena *arena, int64_t count, size_t size);

/* Points `pointer` at `count` zeroed items of its type, or returns the failure to the caller. */
#define ALLOCATE(context, arena, pointer, count)                                                   \
    do {                                                                                           \
        (pointer) = arena_allocate(context, arena, count, sizeof(__typeof__(*(pointer))));         \
        if (!(pointer))                                                                            \
            return MERCER_OUT_OF_MEMORY;                                                           \
    } while (0)

/* Has the arena call release(object). If this fails, it has been called already. */
mercer_status arena_adopt(mercer_context *context, Arena *arena, void *object,
                          void (*release)(void *));

/* Releases everything, newest first. The arena can then be used again. */
void arena_release(Arena *arena);

/* Releases the arena and passes on the status: `return arena_finish(&arena, work(&arena))`. */
static inline mercer_status arena_finish(Arena *arena, mercer_status status) {
    arena_release(arena);
    return status;
}

/* Asks for huge pages under a large range: writing fresh memory is bound by page faults. */
void memory_prefer_huge_pages(void *start, size_t bytes);

#endif
