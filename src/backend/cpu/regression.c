/* Passes over the rows of a regression. Each thread takes a range of rows, packs them a block at a
 * time into its cache, and adds to sums of its own. These are combined in a fixed order. */
#include "backend/cpu/blas.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/orthogonal.h"
#include "backend/host.h"

enum {
    BLOCK_ROWS = 256,
    BLOCK_ENTRIES = 1 << 22,
    WIDEST_NARROW = 256,
    WIDEST_PRIVATE_SQUARE = 1024,
    LANES = 8 /* independent sums, which the compiler puts in vectors */
};

typedef struct Worker {
    int64_t first; /* the block's first row */
    Matrix a, b;   /* the block, side by side */
    Matrix sums;
    double *work;
} Worker;

typedef struct Pass {
    const Rows *rows;
    void (*visit)(const struct Pass *pass, const Worker *worker);
    const Variant *variant;
    Matrix operand, low, out;
    bool by_columns; /* the blocks' layout */
    bool verbatim;   /* blocks are neither centred nor weighted */
    bool square;     /* the sums grow with the square of the width */
    int64_t sum_rows, sum_columns, work_per_column;
    double flops_per_entry;

    Worker *workers;
    int worker_count;
} Pass;

const DenseOperations *host_dense(void) {
    return &CPU_DENSE;
}

static int64_t packed_width(const Rows *rows) {
    return 1 + rows->x.columns + rows->y.columns;
}

static bool runs_down_columns(Matrix x) {
    return !matrix_is_sparse(x) && x.row_stride == 1 && x.columns > 1;
}

/* out = roots (source - centre), along whichever of out's strides is 1. */
static void pack_part(Matrix source, const double *centre, const double *roots, Matrix out) {
    bool by_rows = out.column_stride == 1;
    if (source.precision != MERCER_FLOAT64 || matrix_is_sparse(source) ||
        (by_rows ? source.column_stride : source.row_stride) != 1) {
        matrix_copy(source, out);
        source = out;
    }
    for (int64_t i = 0; by_rows && i < out.rows; i++) {
        const double *from = matrix_address(source, i, 0);
        double *to = matrix_address(out, i, 0);
#pragma omp simd
        for (int64_t j = 0; j < out.columns; j++)
            to[j] = roots[i] * (from[j] - centre[j]);
    }
    for (int64_t j = 0; !by_rows && j < out.columns; j++) {
        const double *from = matrix_address(source, 0, j);
        double *to = matrix_address(out, 0, j);
#pragma omp simd
        for (int64_t i = 0; i < out.rows; i++)
            to[i] = roots[i] * (from[i] - centre[j]);
    }
}

static void pack(const Pass *pass, const Worker *worker) {
    const Rows *rows = pass->rows;
    int64_t first = worker->first, count = worker->a.rows;
    double roots[BLOCK_ROWS];
    for (int64_t i = 0; i < count; i++) {
        roots[i] = rows->weights && !pass->verbatim ? sqrt(rows->weights[first + i]) : 1;
        matrix_set(worker->a, i, 0, rows->intercept ? roots[i] : 0);
    }
    const Matrix sources[] = {rows->x, rows->y};
    const Matrix parts[] = {matrix_columns(worker->a, 1, rows->x.columns), worker->b};
    for (int k = 0; k < 2; k++) {
        if (parts[k].columns == 0)
            continue;
        Matrix source = matrix_rows(sources[k], first, count);
        if (pass->verbatim)
            matrix_copy(source, parts[k]);
        else
            pack_part(source, k ? rows->y_centre : rows->x_centre, roots, parts[k]);
    }
}

static void work_through(const Pass *pass, Worker worker, int64_t first, int64_t end) {
    int64_t height = worker.a.rows;
    for (worker.first = first; worker.first < end; worker.first += height) {
        worker.a.rows = worker.b.rows = min_int64(height, end - worker.first);
        pack(pass, &worker);
        pass->visit(pass, &worker);
    }
}

static mercer_status equip(mercer_context *context, Arena *arena, const Pass *pass,
                           Worker *worker) {
    int64_t width = packed_width(pass->rows), targets = pass->rows->y.columns;
    int64_t height =
        min_int64(min_int64(BLOCK_ROWS, pass->rows->x.rows), divide_up(BLOCK_ENTRIES, width));
    /* The padding keeps lines off one another's cache sets, and columns' strides from being 1. */
    int64_t line = round_up(pass->by_columns ? height : width, 16) + 8;
    Matrix block;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, pass->by_columns ? width : height, line,
                        &block));
    matrix_fill(matrix_columns(block, line - 24, 24), 0);
    block = matrix_block(pass->by_columns ? matrix_transposed(block) : block, 0, 0, height, width);
    worker->a = matrix_columns(block, 0, width - targets);
    worker->b = matrix_columns(block, targets ? width - targets : 0, targets);
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, pass->sum_rows, pass->sum_columns,
                        &worker->sums));
    matrix_fill(worker->sums, 0);
    ALLOCATE(context, arena, worker->work, pass->work_per_column * (width + LANES));
    return MERCER_OK;
}

/* Where square sums for every thread would outweigh the data, BLAS shares out the work instead. */
static mercer_status run(mercer_context *context, Arena *arena, Pass *pass) {
    int64_t n = pass->rows->x.rows, width = packed_width(pass->rows);
    int threads = context_threads(context, (double)(n * width) * (16 + pass->flops_per_entry));
    bool shared = pass->square && (width > WIDEST_PRIVATE_SQUARE || n < threads * width);
    int count = pass->worker_count = shared ? 1 : (int)min_int64(threads, n);
    ALLOCATE(context, arena, pass->workers, count);
    for (int k = 0; k < count; k++)
        TRY(equip(context, arena, pass, &pass->workers[k]));
    blas_enter(shared && width > BLOCK_ROWS ? threads : 1);
#pragma omp parallel for num_threads(count) schedule(static, 1)
    for (int k = 0; k < count; k++)
        work_through(pass, pass->workers[k], n * k / count, n * (k + 1) / count);
    blas_leave();
    return MERCER_OK;
}

/* Subtracts from the last column of `sums` the squared norms of the columns of b. */
static void subtract_squares(Matrix b, Matrix sums) {
    for (int64_t j = 0; j < b.columns; j++) {
        double sum = 0;
        for (int64_t i = 0; i < b.rows; i++)
            sum += matrix_get(b, i, j) * matrix_get(b, i, j);
        *(double *)matrix_address(sums, j, sums.columns - 1) -= sum;
    }
}

/* sums -= [b'a, the squared norms of b's columns] */
static void subtract_products(Matrix a, Matrix b, Matrix sums) {
    if (b.columns > 0)
        blas_multiply(-1, matrix_transposed(b), a, 1, matrix_columns(sums, 0, a.columns));
    subtract_squares(b, sums);
}

static void visit_moments(const Pass *pass, const Worker *worker) {
    int64_t size = worker->a.columns;
    if (!pass->by_columns && worker->sums.rows <= WIDEST_NARROW) {
        pass->variant->subtract_moments(matrix_columns(worker->a, 0, worker->sums.rows),
                                        matrix_columns(worker->sums, 0, size));
        subtract_squares(worker->b, matrix_rows(worker->sums, size, worker->b.columns));
        return;
    }
    blas_subtract_square(matrix_transposed(worker->a),
                         matrix_block(worker->sums, 0, 0, size, size));
    subtract_products(worker->a, worker->b, matrix_rows(worker->sums, size, pass->rows->y.columns));
}

mercer_status rows_add_moments(mercer_context *context, const Rows *rows, Matrix moments) {
    Pass pass = {rows,
                 visit_moments,
                 .square = true,
                 .by_columns = runs_down_columns(rows->x),
                 .sum_rows = moments.rows,
                 .sum_columns = moments.columns,
                 .flops_per_entry = (double)moments.columns};
    TRY(cpu_variant(context, MERCER_FLOAT64, &pass.variant));
    Arena arena = {0};
    mercer_status status = run(context, &arena, &pass);
    for (int k = 0; status == MERCER_OK && k < pass.worker_count; k++)
        for (int64_t i = 0; i < moments.rows * moments.columns; i++)
            ((double *)moments.data)[i] -= ((const double *)pass.workers[k].sums.data)[i];
    return arena_finish(&arena, status);
}

static void visit_triangle(const Pass *pass, const Worker *worker) {
    blas_fold_into_triangle(matrix_transposed(worker->sums),
                            matrix_columns(worker->a, 0, pass->sum_columns), worker->work);
}

mercer_status rows_add_to_triangle(mercer_context *context, const Rows *rows, Matrix r) {
    Pass pass = {rows,
                 visit_triangle,
                 .square = true,
                 .by_columns = true,
                 .sum_rows = r.rows,
                 .sum_columns = r.rows,
                 .work_per_column = 2 * (int64_t)FOLD_PANEL,
                 .flops_per_entry = 4 * (double)r.rows};
    Arena arena = {0};
    mercer_status status = run(context, &arena, &pass);
    blas_enter(1);
    for (int k = 0; status == MERCER_OK && k < pass.worker_count; k++)
        blas_fold_into_triangle(r, matrix_transposed(pass.workers[k].sums), pass.workers[k].work);
    blas_leave();
    return arena_finish(&arena, status);
}

static void visit_gradient(const Pass *pass, const Worker *worker) {
    blas_multiply(-1, worker->a, matrix_transposed(pass->operand), 1, worker->b);
    subtract_products(worker->a, worker->b, matrix_rows(worker->sums, 0, worker->b.columns));
}

/* A vector of twofold numbers, laid out for loops to vectorise. */
typedef struct Twofolds {
    double *high, *low;
} Twofolds;

static inline void add_product(Twofolds sums, int64_t k, Twofold a, Twofold b) {
    Twofold sum = twofold_add((Twofold){sums.high[k], sums.low[k]}, twofold_multiply(a, b));
    sums.high[k] = sum.high;
    sums.low[k] = sum.low;
}

/* start - a . theta */
static Twofold subtract_dot(Twofold start, Twofolds a, Twofolds theta, int64_t size) {
    double high[LANES] = {0}, low[LANES] = {0};
    for (int64_t first = 0; first < size; first += LANES) {
        int64_t count = min_int64(LANES, size - first);
#pragma omp simd
        for (int64_t k = 0; k < count; k++)
            add_product((Twofolds){high, low}, k, (Twofold){a.high[first + k], a.low[first + k]},
                        (Twofold){theta.high[first + k], theta.low[first + k]});
    }
    for (int64_t k = 0; k < min_int64(LANES, size); k++)
        start = twofold_add(start, (Twofold){-high[k], -low[k]});
    return exact_sum(start.high, start.low);
}

/* The sums' first t rows are their high parts, and the next t their low parts. */
static void visit_twofold_gradient(const Pass *pass, const Worker *worker) {
    const Rows *rows = pass->rows;
    int64_t size = worker->a.columns, targets = worker->b.columns;
    for (int64_t i = 0; i < worker->a.rows; i++) {
        Twofolds a = {matrix_address(worker->a, i, 0), worker->work};
#pragma omp simd
        for (int64_t k = 1; k < size; k++) {
            Twofold centred = exact_sum(a.high[k], -rows->x_centre[k - 1]);
            a.high[k] = centred.high;
            a.low[k] = centred.low;
        }
        Twofold weight = {rows->weights ? -rows->weights[worker->first + i] : -1, 0};
        for (int64_t j = 0; j < targets; j++) {
            Twofold error = exact_sum(matrix_get(worker->b, i, j), -rows->y_centre[j]);
            Twofolds theta = {matrix_address(pass->operand, j, 0), matrix_address(pass->low, j, 0)};
            error = subtract_dot(error, a, theta, size);
            Twofold pull = twofold_multiply(weight, error);
            Twofolds sums = {matrix_address(worker->sums, j, 0),
                             matrix_address(worker->sums, targets + j, 0)};
#pragma omp simd
            for (int64_t k = 0; k < size; k++)
                add_product(sums, k, (Twofold){a.high[k], a.low[k]}, pull);
            add_product(sums, size, error, pull);
        }
    }
}

mercer_status rows_add_gradient(mercer_context *context, const Rows *rows, Matrix theta, Matrix low,
                                Twofold *sums) {
    bool twofold = low.data != NULL;
    int64_t count = theta.rows * (theta.columns + 1);
    Pass pass = {rows,
                 twofold ? visit_twofold_gradient : visit_gradient,
                 .operand = theta,
                 .low = low,
                 .by_columns = !twofold && runs_down_columns(rows->x),
                 .verbatim = twofold,
                 .sum_rows = 2 * theta.rows,
                 .sum_columns = theta.columns + 1,
                 .work_per_column = 1,
                 .flops_per_entry = (twofold ? 200 : 4) * (double)theta.rows};
    Arena arena = {0};
    mercer_status status = run(context, &arena, &pass);
    for (int k = 0; status == MERCER_OK && k < pass.worker_count; k++) {
        const double *own = pass.workers[k].sums.data;
        for (int64_t i = 0; i < count; i++)
            sums[i] = twofold_add(sums[i], (Twofold){-own[i], -own[count + i]});
    }
    return arena_finish(&arena, status);
}

static void visit_product(const Pass *pass, const Worker *worker) {
    Matrix product = matrix_rows(worker->sums, 0, worker->a.rows);
    blas_multiply(1, worker->a, pass->operand, 0, product);
    matrix_copy(product, matrix_rows(pass->out, worker->first, product.rows));
}

mercer_status rows_multiply(mercer_context *context, const Rows *rows, Matrix m, Matrix out) {
    if (m.columns == 0)
        return MERCER_OK;
    Pass pass = {rows,
                 visit_product,
                 .operand = m,
                 .out = out,
                 .by_columns = runs_down_columns(rows->x),
                 .sum_rows = min_int64(BLOCK_ROWS, out.rows),
                 .sum_columns = m.columns,
                 .flops_per_entry = 2 * (double)m.columns};
    Arena arena = {0};
    return arena_finish(&arena, run(context, &arena, &pass));
}
