/* The rows that a tuner works on: sets of rows with equal inputs, and samples of those sets. */
#ifndef MERCER_MODEL_TUNING_ROWS_H
#define MERCER_MODEL_TUNING_ROWS_H

#include "base/groups.h"
#include "model/tuning/tuning.h"

typedef struct Pool {
    const TuningProblem *problem;
    Groups sets;     /* without the rows that only copy others, and without labels */
    Matrix y;        /* centred, if the trend would absorb its mean */
    double variance; /* of the targets about their means, or about 0 if there is no trend */
    int64_t *order;  /* of the sets, random; made by the first sample that needs it */
} Pool;

/* Some sets, each as one row. */
typedef struct Block {
    Selection sets;
    Matrix x, trend;
} Block;

enum {
    NEIGHBOURHOODS = 8
};

/* The evidence is summed over the blocks. The first is a random sample, or all the sets. Since a
 * sample hides what varies between near points, blocks of neighbours follow it. */
typedef struct Sample {
    Block blocks[1 + NEIGHBOURHOODS];
    int block_count;
} Sample;

/* Sets `y` and `variance`, which is positive. */
mercer_status pool_begin(mercer_context *context, Arena *arena, const TuningProblem *problem,
                         Pool *pool);

/* Sets `sets`, for a kernel that reads the same columns as the program. */
mercer_status pool_group(mercer_context *context, Arena *arena, const Program *program, Pool *pool);

mercer_status pool_block(mercer_context *context, Arena *arena, const Pool *pool, Selection sets,
                         Block *block);

/* A sample of `size` sets, which includes those of any smaller one. Distances between neighbours
 * are in columns multiplied by `rates`; NULL asks for no neighbours. The arena must last as long as
 * the pool. */
mercer_status pool_sample(mercer_context *context, Arena *arena, Pool *pool, int64_t size,
                          const double *rates, Sample *sample);

#endif
