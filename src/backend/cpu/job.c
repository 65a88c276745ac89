#include "backend/cpu/job.h"

#include "backend/cpu/sparse.h"
#include "backend/cpu/subnormals.h"

#include <math.h>
#include <omp.h>

enum {
    SMALLEST_BLOCK = 48 /* whole groups and whole patches */
};

static double job_values(const Job *job) {
    double rows = (double)job->whole.rows;
    switch (job->region) {
    case REGION_LOWER:
        return rows * (rows + (double)min_int64(job->block_size, job->whole.rows)) / 2;
    case REGION_DIAGONAL:
        return rows * (double)job->block_size;
    default:
        return rows * (double)job->whole.columns;
    }
}

static int64_t job_blocks(const Job *job) {
    return divide_up(job->whole.rows, job->block_size) *
           divide_up(job->whole.columns, job->block_size);
}

void plan_job(const mercer_context *context, Job *job) {
    const Program *program = job->whole.x->program;
    for (int i = 0; i < program->leaf_count; i++)
        if (job->whole.y->leaves[i].sparse)
            job->extra_blocks = 0; /* a panel holds one */
    double cost = job->whole.y->cost + 4 * (double)job->v.columns;
    int threads = program_uses(program, STATISTIC_CALLBACK)
                      ? 1
                      : context_threads(context, job_values(job) * cost);
    while (threads > 1 && job->block_size > SMALLEST_BLOCK &&
           job_blocks(job) < 16 * (int64_t)threads)
        job->block_size /= 2;
    job->threads = (int)min_int64(threads, job_blocks(job));
    job->scratch_bytes = job->whole.x->variant->scratch_bytes(program);
}

/* Deals turns back and forth, which evens out the rows of a triangle. The deal is fixed, so that
 * sums come out the same in every run. */
static int dealt_to(int64_t turn, int threads) {
    int seat = (int)(turn % threads);
    return turn / threads % 2 ? threads - 1 - seat : seat;
}

static mercer_status run_blocks(const Job *job, int64_t i, int64_t j, int64_t count, int thread) {
    const Block *whole = &job->whole;
    const Program *program = whole->x->program;
    int64_t size = job->block_size;
    Block block = {.x = whole->x,
                   .y = whole->y,
                   .row = whole->row + i * size,
                   .column = whole->column + j * size,
                   .rows = min_int64(size, whole->rows - i * size),
                   .columns = min_int64(count * size, whole->columns - j * size),
                   .scratch = job->scratch + (size_t)thread * job->scratch_bytes};
    if (job->panels)
        block.panels = job->panels + (int64_t)thread * program->leaf_count;
    FloatMode mode = flush_subnormals();
    if (program_uses(program, STATISTIC_CALLBACK))
        float_mode_restore(mode);
    mercer_status status = job->sink(job, &block, thread);
    float_mode_restore(mode);
    return status;
}

/* A thread takes whole rows of blocks, so that it writes memory which it has just paged in, unless
 * the rows are too few to go round. */
static mercer_status run_share(mercer_context *context, const Job *job, int thread, int threads) {
    int64_t rows = divide_up(job->whole.rows, job->block_size);
    int64_t columns = divide_up(job->whole.columns, job->block_size);
    int64_t cuts = min_int64(divide_up(8 * (int64_t)threads, rows), columns);
    double share = job_values(job) / (double)(job->block_size * job->block_size * threads);
    double done = 0;
    for (int64_t turn = 0; turn < rows * cuts; turn++) {
        if (dealt_to(turn, threads) != thread)
            continue;
        int64_t i = turn / cuts;
        int64_t start = job->region == REGION_DIAGONAL ? i : 0;
        int64_t count = (job->region == REGION_ALL ? columns : i + 1) - start;
        int64_t end = (turn % cuts + 1) * count / cuts;
        for (int64_t j = turn % cuts * count / cuts, run; j < end; j += run) {
            run = min_int64(1 + job->extra_blocks, end - j);
            if (job->status != MERCER_OK)
                return MERCER_OK;
            mercer_status status = run_blocks(job, i, start + j, run, thread);
            if (status == MERCER_CANCELLED)
                return FAIL(context, status, "the kernel's callback failed");
            TRY(status);
            done += (double)run;
            if (thread == 0)
                TRY(progress_report(context, fmin(1, done / share)));
        }
    }
    return MERCER_OK;
}

mercer_status not_finite(mercer_context *context, const Program *program) {
    for (int i = 0; i < program->leaf_count; i++)
        if (program->leaves[i].profile == PROFILE_POWER)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the kernel is not finite on this data: it overflows, or takes a "
                        "fractional power of a negative number");
    if (program_uses(program, STATISTIC_CALLBACK))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the kernel's callback gave NaN or infinity, or the result overflows");
    return FAIL(context, MERCER_NUMERICAL_ERROR,
                "the kernel overflows on this data: scale the columns, or lower its degree");
}

mercer_status run_job(mercer_context *context, Job *job) {
    const Points *x = job->whole.x;
    Arena arena = {0};
    job->scratch = arena_allocate_bulk(context, &arena, job->threads, job->scratch_bytes);
    if (!job->scratch ||
        panels_create(context, &arena, job->whole.y, job->threads, &job->panels) != MERCER_OK)
        return arena_finish(&arena, MERCER_OUT_OF_MEMORY);
#pragma omp parallel num_threads(job->threads)
    {
        mercer_status status = run_share(context, job, omp_get_thread_num(), omp_get_num_threads());
        if (status != MERCER_OK)
            job->status = status;
    }
    arena_release(&arena);
    return job->status == MERCER_NUMERICAL_ERROR ? not_finite(context, x->program) : job->status;
}
