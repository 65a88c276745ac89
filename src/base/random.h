/* Random numbers from Philox4x64-10 (Salmon, Moraes, Dror and Shaw 2011). A draw is a function of
 * the context's seed, a stream's name and its place in that stream. So work that gives each item a
 * stream of its own gets the same draws on any number of threads. */
#ifndef MERCER_BASE_RANDOM_H
#define MERCER_BASE_RANDOM_H

#include "base/arena.h"

/* Each use has streams of its own. Append only: a value fixes what a seed gives. */
typedef enum RandomUse {
    RANDOM_FREQUENCIES,
    RANDOM_LANDMARKS,
    RANDOM_SAMPLE_ROWS,
    RANDOM_START_VECTORS,
    RANDOM_SEARCH,
    RANDOM_FOLDS,
    RANDOM_POSTERIOR
} RandomUse;

typedef struct Random {
    uint64_t seed, use, item;
    uint64_t position, words[4];
} Random;

/* The start of the stream for one item of a use. It costs nothing. */
Random random_stream(const mercer_context *context, RandomUse use, int64_t item);

uint64_t random_bits(Random *random);

/* Strictly between 0 and 1, and never 1/2. */
double random_uniform(Random *random);

/* One of 0, ..., count - 1, each equally likely. */
int64_t random_below(Random *random, int64_t count);

double random_normal(Random *random);

/* With scale 1 and a shape above 0. */
double random_gamma(Random *random, double shape);

static inline double random_chi_square(Random *random, double degrees) {
    return 2 * random_gamma(random, degrees / 2);
}

/* Points *chosen at `count` different numbers below `population`, in random order: a permutation if
 * the two are equal. A smaller count gives a prefix of a larger one's. Takes O(population) time. */
mercer_status random_subset(mercer_context *context, Arena *arena, Random *random,
                            int64_t population, int64_t count, int64_t **chosen);

#endif
