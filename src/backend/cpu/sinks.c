/* Shares the blocks of K among threads, for each of the sinks. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/subnormals.h"
#include "kernel/coordinates.h"

#include <math.h>
#include <omp.h>
#include <stdatomic.h>

/* Below this cost per value, computing a block again is quicker than transposing its mirror image.
 */
static const double TRANSPOSING_COST = 120;

enum {
    SMALLEST_BLOCK = 48,     /* whole groups and whole patches */
    CACHED_COORDINATES = 512 /* for a block of points, in the second cache */
};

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

    int threads;
    char *scratch;
    _Atomic mercer_status status;
} Job;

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

/* Chooses the threads, and shrinks the blocks of a small job until there are some for each. */
static void plan_job(const mercer_context *context, Job *job) {
    const Program *program = job->whole.x->program;
    double cost = program_cost(program) + 4 * (double)job->v.columns;
    int threads = program_uses(program, STATISTIC_CALLBACK)
                      ? 1
                      : context_threads(context, job_values(job) * cost);
    while (threads > 1 && job->block_size > SMALLEST_BLOCK &&
           job_blocks(job) < 16 * (int64_t)threads)
        job->block_size /= 2;
    job->threads = (int)min_int64(threads, job_blocks(job));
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
                   .scratch =
                       job->scratch + (size_t)thread * whole->x->variant->scratch_bytes(program)};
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

static mercer_status not_finite(mercer_context *context, const Program *program) {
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

static mercer_status run_job(mercer_context *context, Job *job) {
    const Points *x = job->whole.x;
    Arena arena = {0};
    job->scratch =
        arena_allocate_bulk(context, &arena, job->threads, x->variant->scratch_bytes(x->program));
    if (!job->scratch)
        return MERCER_OUT_OF_MEMORY;
#pragma omp parallel num_threads(job->threads)
    {
        mercer_status status = run_share(context, job, omp_get_thread_num(), omp_get_num_threads());
        if (status != MERCER_OK)
            job->status = status;
    }
    arena_release(&arena);
    return job->status == MERCER_NUMERICAL_ERROR ? not_finite(context, x->program) : job->status;
}

static mercer_status store_sink(const Job *job, Block *block, int thread) {
    (void)thread;
    int64_t i = block->row - job->whole.row;
    int64_t j = block->column - job->whole.column;
    Matrix out = matrix_block(job->out, i, j, block->rows, block->columns);
    block->lower = job->region == REGION_LOWER && i == j;
    TRY(block->x->variant->store(block, out));
    if (block->lower) {
        for (int64_t k = 1; k < block->rows; k++)
            matrix_copy(matrix_transposed(matrix_block(out, k, k - 1, block->rows - k, 1)),
                        matrix_block(out, k - 1, k, 1, block->rows - k));
    } else if (job->region == REGION_LOWER) {
        matrix_copy(matrix_transposed(out),
                    matrix_block(job->out, j, i, block->columns, block->rows));
    }
    return MERCER_OK;
}

mercer_status cpu_store(mercer_context *context, const Points *x, const Points *y, int64_t row,
                        int64_t column, Matrix out) {
    const Program *program = x->program;
    bool symmetric = x == y && row == column && out.rows == out.columns;
    bool mirror =
        program_cost(program) > TRANSPOSING_COST || program_uses(program, STATISTIC_STORED);
    Job job = {.whole = {x, y, row, column, out.rows, out.columns, false, NULL},
               .region = symmetric && mirror ? REGION_LOWER : REGION_ALL,
               .block_size = x->variant->block_size,
               .sink = store_sink,
               .out = out};
    /* Long rows write each fresh page while it is still in cache, for as long as y's points are. */
    if (job.region == REGION_ALL && !program_uses(program, STATISTIC_CALLBACK))
        job.extra_blocks = CACHED_COORDINATES / (1 + program_depth(program));
    plan_job(context, &job);
    return run_job(context, &job);
}

/* Each thread has its own sums: some columns of the job's `out`. */
static mercer_status multiply_sink(const Job *job, Block *block, int thread) {
    bool mirror = job->region == REGION_LOWER && block->row != block->column;
    Matrix sums = matrix_columns(job->out, thread * job->v.columns, job->v.columns);
    return block->x->variant->multiply(block, job->v, mirror, sums);
}

static mercer_status multiply(mercer_context *context, Arena *arena, Job *job, Matrix out) {
    double *sums;
    int64_t size = out.rows * out.columns;
    ALLOCATE(context, arena, sums, size * job->threads);
    job->out = matrix_transposed(mercer_matrix_float64(sums, out.columns * job->threads, out.rows));
    TRY(run_job(context, job));
    for (int thread = 1; thread < job->threads; thread++)
        for (int64_t k = 0; k < size; k++)
            sums[k] += sums[thread * size + k];
    matrix_copy(matrix_columns(job->out, 0, out.columns), out);
    int64_t row, column;
    return matrix_find_nonfinite(out, &row, &column) ? not_finite(context, job->whole.x->program)
                                                     : MERCER_OK;
}

mercer_status cpu_multiply(mercer_context *context, const Points *x, const Points *y, Matrix v,
                           Matrix out) {
    Job job = {.whole = {x, y, 0, 0, out.rows, v.rows, false, NULL},
               .region = x == y ? REGION_LOWER : REGION_ALL,
               .block_size = x->variant->block_size,
               .sink = multiply_sink,
               .v = v};
    plan_job(context, &job);
    Arena arena = {0};
    return arena_finish(&arena, multiply(context, &arena, &job, out));
}

enum {
    DIAGONAL_BLOCK = GROUP_BYTES / sizeof(float)
};

static mercer_status diagonal_sink(const Job *job, Block *block, int thread) {
    (void)thread;
    double values[DIAGONAL_BLOCK * DIAGONAL_BLOCK];
    Matrix square = {values, block->rows, block->rows, block->rows, 1, job->out.precision};
    block->lower = true;
    TRY(block->x->variant->store(block, square));
    matrix_copy(matrix_diagonal(square), matrix_rows(job->out, block->row, block->rows));
    return MERCER_OK;
}

mercer_status cpu_diagonal(mercer_context *context, const Points *x, Matrix out) {
    Job job = {.whole = {x, x, 0, 0, out.rows, out.rows, false, NULL},
               .region = REGION_DIAGONAL,
               .block_size = DIAGONAL_BLOCK,
               .sink = diagonal_sink,
               .out = out};
    plan_job(context, &job);
    return run_job(context, &job);
}
