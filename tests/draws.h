/* Seeded random test data. */
#ifndef MERCER_TESTS_DRAWS_H
#define MERCER_TESTS_DRAWS_H

#include "base/matrix.h"

#include <math.h>
#include <stdlib.h>

typedef struct Draws {
    unsigned short state[3];
} Draws;

static inline Draws draws_from_seed(unsigned short seed) {
    return (Draws){{0x330e, seed, 0x1234}};
}

/* On [0, 1). POSIX fixes the generator, so every platform draws the same numbers. */
static inline double draw_uniform(Draws *draws) {
    return erand48(draws->state);
}

static inline double draw_normal(Draws *draws) {
    double radius = sqrt(-2 * log(1 - draw_uniform(draws)));
    return radius * cos(2 * M_PI * draw_uniform(draws));
}

static inline void fill_normal(Draws *draws, Matrix a) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            matrix_set(a, i, j, draw_normal(draws));
}

#endif
