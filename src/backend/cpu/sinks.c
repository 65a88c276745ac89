/* The sinks: what each does with a block, and with the threads' results. */
#include "backend/cpu/job.h"

#include <string.h>

/* Below this cost per value, computing a block again is quicker than transposing its mirror image.
 */
static const double TRANSPOSING_COST = 120;

enum {
    CACHED_COORDINATES = 512 /* for a block of points, in the second cache */
};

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
    bool mirror = y->cost > TRANSPOSING_COST || program_uses(program, STATISTIC_STORED);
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

/* Adds the other threads' sums to the first's, always in the same order. */
static void add_rows(Matrix sums) {
    double *total = sums.data;
    for (int64_t thread = 1; thread < sums.rows; thread++)
        for (int64_t k = 0; k < sums.columns; k++)
            total[k] += total[thread * sums.columns + k];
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
    add_rows(mercer_matrix_float64(sums, job->threads, size));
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

/* The job's `out` is a panel of W. */
static mercer_status contract_sink(const Job *job, Block *block, int thread) {
    bool symmetric = block->x == block->y;
    if (symmetric && block->column > block->row)
        return MERCER_OK;
    block->lower = symmetric && block->column == block->row && block->rows == block->columns;
    Matrix w = matrix_block(job->out, block->row - job->whole.row,
                            block->column - job->whole.column, block->rows, block->columns);
    block->x->variant->contract(block, w, &job->sums[thread]);
    return MERCER_OK;
}

/* Points a thread's sums into `numbers`, unless that is NULL, and returns how many they take. */
static int64_t lay_out_sums(const Points *x, const Contraction *like, double *numbers,
                            Contraction *sums) {
    const Program *program = x->program;
    int64_t used = 0;
    for (int i = 0; i < program->leaf_count; i++) {
        int64_t depth = like->slopes[i].data ? program->leaves[i].depth : 0;
        if (numbers && depth > 0)
            sums->slopes[i] =
                (Matrix){numbers + used, x->count, depth, 1, padded_count(x), MERCER_FLOAT64};
        used += depth * padded_count(x);
    }
    if (numbers) {
        sums->factors = numbers + used;
        sums->constants = sums->factors + program->instruction_count;
    }
    return used +
           round_up(program->instruction_count + LEAF_CONSTANTS * (int64_t)program->leaf_count,
                    GROUP_BYTES / sizeof(double));
}

static mercer_status contract(mercer_context *context, Arena *arena, Job whole,
                              const Matrix *panels, int64_t panel_count, const Contraction *out) {
    const Points *x = whole.whole.x;
    const Program *program = x->program;
    plan_job(context, &whole);
    whole.scratch_bytes = x->variant->contract_bytes * (size_t)program->instruction_count;
    Contraction *sums;
    Matrix numbers;
    ALLOCATE(context, arena, sums, whole.threads);
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, whole.threads,
                        lay_out_sums(x, out, NULL, NULL), &numbers));
    matrix_fill(numbers, 0);
    for (int thread = 0; thread < whole.threads; thread++) {
        ALLOCATE(context, arena, sums[thread].slopes, program->leaf_count);
        lay_out_sums(x, out, matrix_address(numbers, thread, 0), &sums[thread]);
    }

    for (int64_t k = 0, column = 0; k < panel_count; column += panels[k++].columns) {
        Job job = whole;
        job.whole.row = x->count - panels[k].rows;
        job.whole.column = column;
        job.whole.rows = panels[k].rows;
        job.whole.columns = panels[k].columns;
        job.out = panels[k];
        job.sums = sums;
        TRY(run_job(context, &job));
    }

    add_rows(numbers);
    memcpy(out->factors, sums->factors, (size_t)program->instruction_count * sizeof(double));
    memcpy(out->constants, sums->constants,
           LEAF_CONSTANTS * (size_t)program->leaf_count * sizeof(double));
    for (int i = 0; i < program->leaf_count; i++)
        if (out->slopes[i].data)
            matrix_copy(sums->slopes[i], out->slopes[i]);
    return MERCER_OK;
}

mercer_status cpu_contract(mercer_context *context, const Points *x, const Points *y,
                           const Matrix *panels, int64_t panel_count, const Contraction *out) {
    Job job = {.whole = {x, y, 0, 0, x->count, panels[0].columns, false, NULL},
               .block_size = x->variant->block_size,
               .sink = contract_sink};
    Arena arena = {0};
    return arena_finish(&arena, contract(context, &arena, job, panels, panel_count, out));
}
