#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20
};

typedef struct Holding {
    struct Holding *older;
    void *object;
    void (*release)(void *);
} Holding;

mercer_status arena_adopt(mercer_context *context, Arena *arena, void *object,
                          void (*release)(void *)) {
    Holding *holding = malloc(sizeof *holding);
    if (!holding) {
        release(object);
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    }
    *holding = (Holding){arena->newest, object, release};
    arena->newest = holding;
    return MERCER_OK;
}

void arena_release(Arena *arena) {
    /* The arena itself may live in one of its allocations. */
    Holding *holding = arena->newest;
    arena->newest = NULL;
    while (holding) {
        Holding *older = holding->older;
        holding->release(holding->object);
        free(holding);
        holding = older;
    }
}

void memory_prefer_huge_pages(void *start, size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (bytes < HUGE_PAGE)
        return;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t skip = (page - (uintptr_t)start % page) % page;
    madvise((char *)start + skip, (bytes - skip) / page * page, MADV_HUGEPAGE);
#else
    (void)start, (void)bytes;
#endif
}

void *arena_allocate_bulk(mercer_context *context, Arena *arena, int64_t count, size_t size) {
    size_t bytes = 0;
    void *memory = NULL;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        posix_memalign(&memory, bytes < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, bytes ? bytes : 1)) {
        context_set_message(context, "out of memory: could not allocate %.0f bytes",
                            (double)count * (double)size);
        return NULL;
    }
    memory_prefer_huge_pages(memory, bytes);
    return arena_adopt(context, arena, memory, free) == MERCER_OK ? memory : NULL;
}

void *arena_allocate(mercer_context *context, Arena *arena, int64_t count, size_t size) {
    size_t bytes = 0;
    void *memory =
        __builtin_mul_overflow(count, size, &bytes) ? NULL : calloc(bytes ? bytes : 1, 1);
    if (!memory) {
        context_set_message(context, "out of memory: could not allocate %.0f bytes",
                            (double)count * (double)size);
        return NULL;
    }
    return arena_adopt(context, arena, memory, free) == MERCER_OK ? memory : NULL;
}
