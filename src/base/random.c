#include "base/random.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>

Random random_stream(const mercer_context *context, RandomUse use, int64_t item) {
    return (Random){.seed = context->seed, .use = use, .item = (uint64_t)item};
}

uint64_t random_bits(Random *random) {
    if (random->position % 4 == 0) {
        philox4x64_ctr_t counter = {{random->position / 4, random->item}};
        philox4x64_key_t key = {{random->seed, random->use}};
        philox4x64_ctr_t block = philox4x64(counter, key);
        memcpy(random->words, block.v, sizeof random->words);
    }
    return random->words[random->position++ % 4];
}

double random_uniform(Random *random) {
    return (double)(random_bits(random) >> 11 | 1) * 0x1p-53;
}

int64_t random_below(Random *random, int64_t count) {
    /* The lowest 2^64 mod count values would favour some remainders. */
    uint64_t modulus = (uint64_t)count;
    uint64_t bits = random_bits(random);
    while (bits < -modulus % modulus)
        bits = random_bits(random);
    return (int64_t)(bits % modulus);
}

/* Box and Muller's transform. */
double random_normal(Random *random) {
    double radius = sqrt(-2 * log(random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

/* Marsaglia and Tsang (2000): d (1 + z / sqrt(9 d))^3 is nearly gamma for a normal z. */
double random_gamma(Random *random, double shape) {
    if (shape < 1) {
        double shrinkage = pow(random_uniform(random), 1 / shape);
        return shrinkage * random_gamma(random, shape + 1);
    }
    double d = shape - 1.0 / 3;
    for (;;) {
        double z = random_normal(random);
        double step = z / (3 * sqrt(d));
        double excess = step * (3 + step * (3 + step)); /* the cube less 1, without cancellation */
        if (excess > -1 && log(random_uniform(random)) < z * z / 2 + d * (log1p(excess) - excess))
            return d * (1 + excess);
    }
}

/* The first steps of Fisher and Yates's shuffle. */
mercer_status random_subset(mercer_context *context, Arena *arena, Random *random,
                            int64_t population, int64_t count, int64_t **chosen) {
    int64_t *order;
    ALLOCATE(context, arena, order, population);
    for (int64_t i = 0; i < population; i++)
        order[i] = i;
    for (int64_t i = 0; i < count; i++) {
        int64_t j = i + random_below(random, population - i);
        int64_t pick = order[j];
        order[j] = order[i];
        order[i] = pick;
    }
    *chosen = order;
    return MERCER_OK;
}
