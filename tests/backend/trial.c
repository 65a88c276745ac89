#include "trial.h"

#include "base/sparse.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_SIDES = 16
};

typedef struct Run {
    Trial trial;
    Tally *tally;
    mercer_context *context;
    mercer_kernel *kernel;
    Matrix x, y, v;
    const Matrix *other;      /* &y, or NULL for K(x, x) */
    double *x_rows, *y_rows;  /* plain copies */
    long double *gram, *sums; /* K and K v, row-major */
} Run;

static void record(const Run *run, const char *call, const char *fault) {
    const Trial *t = &run->trial;
    if (!fault) {
        run->tally->passed++;
        return;
    }
    run->tally->failed++;
    printf("%s of '%s'%s: %s\n    %" PRId64 " x %" PRId64 "%s, %" PRId64 " columns, %s data, "
           "width %g, gap %g, %s float%d to %s float%d, %d threads, density %g%s%s\n",
           call, t->reference->expression, t->reference->traits & CALLBACK ? " with callback" : "",
           fault, run->x.rows, run->y.rows, run->other ? "" : " symmetric", t->columns,
           DATA_NAMES[t->data], t->width, t->gap, LAYOUT_NAMES[t->input_layout],
           8 * (int)precision_size(t->input), LAYOUT_NAMES[t->output_layout],
           8 * (int)precision_size(t->output), t->threads, t->density,
           t->x_as_csr ? ", x as CSR" : "", t->y_as_csr ? ", y as CSR" : "");
}

/* Each find_ function describes a fault, or gives NULL. */
static const char *find_error(Matrix out, const long double *expected, int64_t row_stride) {
    static char fault[256];
    double largest = 0;
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.columns; j++)
            largest = fmax(largest, fabs((double)expected[i * row_stride + j]));
    double tolerance = (out.precision == MERCER_FLOAT32 ? 1e-5 : 1e-12) * largest;
    for (int64_t i = 0; i < out.rows; i++) {
        for (int64_t j = 0; j < out.columns; j++) {
            double right = (double)expected[i * row_stride + j];
            double error = fabs(matrix_get(out, i, j) - right);
            if (error <= tolerance)
                continue;
            snprintf(fault, sizeof fault,
                     "(%" PRId64 ", %" PRId64 ") is %.17g, not %.17g: off by %.2g of the largest",
                     i, j, matrix_get(out, i, j), right, error / largest);
            return fault;
        }
    }
    return NULL;
}

static const char *find_inexact_entry(const Run *run, Matrix gram) {
    int64_t d = run->x.columns;
    bool unit = run->trial.reference->traits & UNIT;
    for (int64_t i = 0; i < gram.rows; i++) {
        for (int64_t j = 0; j < gram.columns; j++) {
            if (!run->other && matrix_get(gram, i, j) != matrix_get(gram, j, i))
                return "not exactly symmetric";
            if (unit && matrix_get(gram, i, j) != 1 &&
                memcmp(run->x_rows + i * d, run->y_rows + j * d, (size_t)d * sizeof(double)) == 0)
                return "not exactly 1 for equal rows";
        }
    }
    return NULL;
}

static Guarded create_output(const Run *run, int64_t columns) {
    return guarded_create(run->trial.output_layout, run->trial.output, run->x.rows, columns);
}

static void conclude(const Run *run, const char *call, mercer_status status, const char *fault,
                     Guarded out) {
    if (status != MERCER_OK)
        fault = mercer_context_message(run->context);
    record(run, call, guards_intact(out) ? fault : "wrote outside the output");
    free(out.buffer.data);
}

static void check_gram(const Run *run) {
    Guarded out = create_output(run, run->y.rows);
    mercer_status status =
        mercer_kernel_gram(run->context, run->kernel, &run->x, run->other, &out.view);
    const char *fault = find_error(out.view, run->gram, run->y.rows);
    conclude(run, "gram", status, fault ? fault : find_inexact_entry(run, out.view), out);
}

static void check_diagonal(const Run *run) {
    Guarded out = create_output(run, 1);
    mercer_status status = mercer_kernel_diagonal(run->context, run->kernel, &run->x, &out.view);
    const char *fault = find_error(out.view, run->gram, run->y.rows + 1);
    for (int64_t i = 0; i < run->x.rows; i++)
        if (run->trial.reference->traits & UNIT && matrix_get(out.view, i, 0) != 1)
            fault = "not exactly 1";
    conclude(run, "diagonal", status, fault, out);
}

static void check_matvec(const Run *run, const char *call, int64_t sides) {
    Guarded out = create_output(run, sides);
    Matrix v = matrix_columns(run->v, 0, sides);
    mercer_status status =
        mercer_kernel_matvec(run->context, run->kernel, &run->x, run->other, &v, &out.view);
    conclude(run, call, status, find_error(out.view, run->sums, MOST_SIDES), out);
}

static double *copy_rows(Matrix a) {
    double *rows = allocate(a.rows * a.columns, sizeof *rows);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            rows[i * a.columns + j] = matrix_get(a, i, j);
    return rows;
}

static void compute_reference(Run *run, double l) {
    int64_t n = run->y.rows;
    int64_t d = run->x.columns;
    run->x_rows = copy_rows(run->x);
    run->y_rows = copy_rows(run->y);
    run->gram = allocate(run->x.rows * n, sizeof *run->gram);
    run->sums = allocate(run->x.rows * MOST_SIDES, sizeof *run->sums);
    for (int64_t i = 0; i < run->x.rows; i++) {
        for (int64_t j = 0; j < n; j++) {
            Pair pair = {run->x_rows + i * d, run->y_rows + j * d, d, j, l};
            long double value =
                !run->other && j < i ? run->gram[j * n + i] : run->trial.reference->value(pair);
            run->gram[i * n + j] = value;
            /* Arithmetic on subnormal numbers is slow, and no sum here can feel them. */
            for (int64_t t = 0; t < MOST_SIDES && fabsl(value) > 1e-300L; t++)
                run->sums[i * MOST_SIDES + t] += value * matrix_get(run->v, j, t);
        }
    }
}

static mercer_status create_kernel(Run *run, double l) {
    const Reference *reference = run->trial.reference;
    char *expression = reference_expression(reference, run->x.columns, l);
    mercer_status status = MERCER_OK;
    if (*expression)
        status = mercer_kernel_parse(run->context, expression, &run->kernel);
    free(expression);
    if (status != MERCER_OK || !(reference->traits & CALLBACK))
        return status;

    mercer_kernel *parsed = run->kernel;
    status = mercer_kernel_from_callback(run->context, reference_callback, NULL, &run->kernel);
    if (status == MERCER_OK && parsed) {
        mercer_kernel *callback = run->kernel;
        status = mercer_kernel_multiply(run->context, callback, parsed, &run->kernel);
        mercer_kernel_destroy(callback);
    }
    mercer_kernel_destroy(parsed);
    return status;
}

static void check_calls(Run *run) {
    double l = run->trial.width * sqrt((double)run->x.columns);
    if (mercer_context_set_threads(run->context, run->trial.threads) != MERCER_OK ||
        create_kernel(run, l) != MERCER_OK) {
        record(run, "setting up", mercer_context_message(run->context));
        return;
    }
    compute_reference(run, l);
    check_gram(run);
    if (!run->other)
        check_diagonal(run);
    check_matvec(run, "matvec with 1 side", 1);
    check_matvec(run, "matvec with 2 sides", 2);
    check_matvec(run, "matvec with 5 sides", 5);
    check_matvec(run, "matvec with 16 sides", MOST_SIDES);
}

static Guarded create_input(const Trial *trial, Draws *draws, int64_t rows, int64_t columns,
                            Data data, bool not_negative) {
    Guarded input = guarded_create(trial->input_layout, trial->input, rows, columns);
    sample_fill(draws, data, not_negative, input.view);
    return input;
}

static Matrix compress(mercer_context *context, Arena *arena, Matrix a) {
    SparseBuilder builder;
    if (sparse_begin(context, arena, a.rows, a.columns, a.rows * a.columns, &builder) != MERCER_OK)
        abort();
    for (int64_t i = 0; i < a.rows; i++) {
        FOR_NONZEROS (a, i, entry)
            sparse_append(&builder, entry.column, entry.value);
        sparse_end_row(&builder);
    }
    return builder.matrix;
}

void trial_run(Trial trial, Tally *tally) {
    int traits = trial.reference->traits;
    int64_t n = trial.other_rows ? trial.other_rows : trial.rows;
    if (traits & PRECOMPUTED)
        trial.columns = n;
    if (traits & THREE_COLUMNS)
        trial.columns = max_int64(trial.columns, 3);

    Draws draws = draws_from_seed((unsigned short)(trial.rows + 7 * n + 31 * trial.columns));
    bool not_negative = traits & NOT_NEGATIVE;
    Guarded x = create_input(&trial, &draws, trial.rows, trial.columns, trial.data, not_negative);
    Guarded y = create_input(&trial, &draws, n, trial.columns, trial.data, not_negative);
    Guarded v = create_input(&trial, &draws, n, MOST_SIDES, ORDINARY, false);
    Run run = {trial,
               tally,
               mercer_context_create(),
               .x = x.view,
               .y = trial.other_rows ? y.view : x.view,
               .v = v.view,
               .other = trial.other_rows ? &y.view : NULL};
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < trial.columns; j++)
            matrix_set(y.view, i, j, matrix_get(y.view, i, j) + trial.gap);
    if (trial.density > 0) {
        sample_thin(trial.data, trial.density, x.view);
        sample_thin(trial.data, trial.density, y.view);
    }
    for (int64_t i = 0; traits & PRECOMPUTED && i < n; i++)
        for (int64_t j = 0; j < i; j++)
            matrix_set(run.y, j, i, matrix_get(run.y, i, j));

    Arena arena = {0};
    if (trial.x_as_csr)
        run.x = compress(run.context, &arena, run.x);
    if (trial.y_as_csr)
        run.y = compress(run.context, &arena, run.y);
    check_calls(&run);
    arena_release(&arena);

    void *owned[] = {x.buffer.data, y.buffer.data, v.buffer.data, run.x_rows,
                     run.y_rows,    run.gram,      run.sums};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    mercer_kernel_destroy(run.kernel);
    mercer_context_destroy(run.context);
}
