/* A tile: some rows of a block, held in cache while the program runs over them. */
#ifndef MERCER_BACKEND_CPU_TILE_H
#define MERCER_BACKEND_CPU_TILE_H

#include "backend/cpu/cpu.h"
#include "backend/cpu/elementary.h"

#include "kernel/formulas.h"

#define GROUP ((int64_t)(GROUP_BYTES / sizeof(Real)))

/* The patch of a tile that is summed in registers: it takes three quarters of them. */
#define PATCH_ROWS ((int64_t)VECTOR_REGISTERS / 4)
#define PATCH_VECTORS ((int64_t)3)

/* With a few coordinates, a strip of a block and the points of its columns fit the first cache. */
#define BLOCK_SIZE (24 * GROUP)
#define ROW_VECTORS (BLOCK_SIZE / LANES)

typedef Vector TileRow[ROW_VECTORS];

/* Values are computed in whole patches; those past the tile's edges mean nothing. */
typedef struct Tile {
    const Points *x, *y;
    int64_t row, column, rows, columns;
    int64_t vectors; /* that hold the columns */
    const struct Panel *panels;
} Tile;

/* Where coordinate 0 of a point lies among packed points. Its next is GROUP entries on. */
INLINE int64_t packed_offset(int64_t point, int64_t depth) {
    return (int64_t)((uint64_t)point / GROUP * GROUP * (uint64_t)depth + (uint64_t)point % GROUP);
}

#endif
