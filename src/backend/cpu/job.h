/* Shares the blocks of K among threads. */
#ifndef MERCER_BACKEND_CPU_JOB_H
#define MERCER_BACKEND_CPU_JOB_H

#include "backend/cpu/cpu.h"

typedef enum Region {
    REGION_ALL,
    REGION_LOWER,   /* the blocks on and below the diagonal */
    REGION_DIAGONAL /* only those on it */
} Region;

typedef struct Job {
    Block whole;
    Region region;
    int64_t block_size;
    int64_t extra_blocks; /* that the sink may be given to the right of the first */
    mercer_status (*sink)(const struct Job *job, Block *block, int thread);
    Matrix v, out;
    const Contraction *sums; /* one for each thread */

    int threads;
    size_t scratch_bytes; /* for each */
    char *scratch;
    struct Panel *panels;
    _Atomic mercer_status status;
} Job;

/* Chooses the threads and their scratch, and shrinks the blocks of a small job until there are some
 * for each thread. */
void plan_job(const mercer_context *context, Job *job);

/* Hands every block of the region to the sink, and reports progress. */
mercer_status run_job(mercer_context *context, Job *job);

/* Fails, with the likely reason why the program gave NaN or infinity. */
mercer_status not_finite(mercer_context *context, const Program *program);

#endif
