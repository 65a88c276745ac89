/* Draws from N(0, C) are F' z, for F' F = C and standard normal z. C is usually singular to within
 * rounding, so F comes from Cholesky's method with pivoting, which stops at its rank. */
#include "base/random.h"
#include "model/gp/gp.h"
#include "solve/columns.h"

#include <math.h>

enum {
    BLOCK = 96 /* rows of F that are found before the rest of C is brought up to date */
};

/* A draw depends neither on how many others there are, nor on the later targets. */
static const int64_t STREAMS_PER_TARGET = INT64_C(1) << 32;

typedef struct Sampler {
    Matrix c, f, z, draws;
    double *left;   /* of each variance */
    double *floors; /* below which that is only rounding */
    Random *streams;
} Sampler;

/* The variance that stands highest above its rounding, or -1. */
static int64_t choose_pivot(const Sampler *s) {
    int64_t pivot = -1;
    double best = 1;
    for (int64_t i = 0; i < s->c.rows; i++) {
        if (s->left[i] > best * s->floors[i]) {
            best = s->left[i] / s->floors[i];
            pivot = i;
        }
    }
    return pivot;
}

static mercer_status add_row(mercer_context *context, Sampler *s, int64_t k, int64_t pivot) {
    Matrix row = matrix_rows(s->f, k, 1), earlier = matrix_rows(s->f, 0, k);
    matrix_copy(matrix_rows(s->c, pivot, 1), row);
    TRY(host_multiply(context, -1, matrix_transposed(matrix_columns(earlier, pivot, 1)), earlier, 1,
                      row));
    double root = sqrt(s->left[pivot]);
    for (int64_t i = 0; i < row.columns; i++) {
        /* Rounding must not explain more variance than there is. */
        double value = entries(row)[i] / root, most = sqrt(fmax(s->left[i], 0) + s->floors[i]);
        entries(row)[i] = fmin(fmax(value, -most), most);
        s->left[i] -= entries(row)[i] * entries(row)[i];
    }
    s->left[pivot] = 0;
    for (int64_t j = 0; j < s->z.columns; j++)
        matrix_set(s->z, k, j, random_normal(&s->streams[j]));
    return MERCER_OK;
}

static mercer_status accumulate(mercer_context *context, Sampler *s) {
    matrix_fill(s->draws, 0);
    for (int64_t rank = 0;; rank += BLOCK) {
        int64_t count = 0;
        for (int64_t pivot; count < BLOCK && (pivot = choose_pivot(s)) >= 0; count++)
            TRY(add_row(context, s, count, pivot));
        Matrix f = matrix_rows(s->f, 0, count);
        TRY(host_multiply(context, 1, matrix_transposed(f), matrix_rows(s->z, 0, count), 1,
                          s->draws));
        if (count < BLOCK)
            return MERCER_OK;
        TRY(host_multiply(context, -1, matrix_transposed(f), f, 1, s->c));
        TRY(progress_report(context, (double)rank / (double)s->c.rows));
    }
}

/* Overwrites c, which was computed from numbers of the given sizes. */
static mercer_status draw(mercer_context *context, Arena *arena, Matrix c, Matrix sizes,
                          int64_t count, int64_t targets, Matrix *draws) {
    int64_t m = c.rows;
    Sampler s = {.c = c};
    TRY(mercer_context_check_memory(
        context, sizeof(double) * ((double)m + 2.0 * BLOCK) * (double)count, "the draws"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, BLOCK, m, &s.f));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, BLOCK, count, &s.z));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, m, count, &s.draws));
    ALLOCATE(context, arena, s.left, m);
    ALLOCATE(context, arena, s.floors, m);
    ALLOCATE(context, arena, s.streams, count);
    double rounding = DBL_EPSILON * (16 + 2 * sqrt((double)m));
    for (int64_t i = 0; i < m; i++) {
        s.left[i] = matrix_get(c, i, i);
        s.floors[i] = rounding * fmax(s.left[i], matrix_get(sizes, i, 0)) + DBL_MIN;
    }
    for (int64_t j = 0; j < count; j++)
        s.streams[j] = random_stream(context, RANDOM_POSTERIOR,
                                     j % targets * STREAMS_PER_TARGET + j / targets);
    *draws = s.draws;
    TRY(progress_begin(context, "sampling"));
    TRY(accumulate(context, &s));
    return progress_end(context);
}

static mercer_status sample(mercer_context *context, Arena *arena, const mercer_model *model,
                            mercer_gp_query query, Matrix out) {
    const Gp *gp = model->predictor;
    TRY(model_accept_input(context, arena, model, &query.x, &query.x));
    int64_t m = out.rows, t = model->target_count;
    Matrix covariance, prior_variances, means, draws;
    TRY(gp_allocate_square(context, arena, m, &covariance));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, m, 1, &prior_variances));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, m, t, &means));
    TRY(gp_covariance(context, gp, &query, covariance, &prior_variances));
    TRY(query.prior ? gp_mean_function(context, arena, gp, query.x, means)
                    : model->kind->predict(context, model, query.x, means));
    TRY(draw(context, arena, covariance, prior_variances, out.columns, t, &draws));
    for (int64_t i = 0; i < m; i++)
        for (int64_t k = 0; k < out.columns; k++)
            matrix_set(out, i, k,
                       matrix_get(means, i, k % t) + gp_scale(gp, k % t) * matrix_get(draws, i, k));
    return MERCER_OK;
}

mercer_status mercer_gp_sample(mercer_context *context, const mercer_model *model,
                               const mercer_gp_query *query, const mercer_matrix *out) {
    const Gp *gp;
    TRY(gp_check_query(context, model, query, false, &gp));
    REQUIRE(context, out);
    TRY(matrix_check_output(context, "out", out, query->x.rows,
                            round_up(out->columns, model->target_count)));
    if (out->rows == 0 || out->columns == 0)
        return MERCER_OK;
    Arena arena = {0};
    return arena_finish(&arena, sample(context, &arena, model, *query, *out));
}

static mercer_status sample_kernel(mercer_context *context, Arena *arena,
                                   const mercer_kernel *kernel, const Matrix *x, Matrix out) {
    Matrix covariance, draws;
    Program program;
    TRY(gp_allocate_square(context, arena, x->rows, &covariance));
    TRY(kernel_resolve(context, arena, kernel, &(KernelData){.x = *x}, &kernel));
    TRY(mercer_kernel_gram(context, kernel, x, NULL, &covariance));
    TRY(program_lower(context, arena, kernel, x->columns, &program));
    TRY(gp_require_definite(context, &program, *x));
    TRY(draw(context, arena, covariance, matrix_diagonal(covariance), out.columns, 1, &draws));
    matrix_copy(draws, out);
    return MERCER_OK;
}

mercer_status mercer_gp_sample_kernel(mercer_context *context, const mercer_kernel *kernel,
                                      const mercer_matrix *x, const mercer_matrix *out) {
    REQUIRE(context, kernel);
    REQUIRE(context, out);
    TRY(matrix_check_input(context, "x", x));
    TRY(matrix_check_output(context, "out", out, x->rows, out->columns));
    if (out->rows == 0 || out->columns == 0)
        return MERCER_OK;
    Arena arena = {0};
    return arena_finish(&arena, sample_kernel(context, &arena, kernel, x, *out));
}
