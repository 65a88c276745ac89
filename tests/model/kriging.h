/* A reference Gaussian process in long double, by elimination on the bordered matrix [A H; H' 0],
 * with every row kept apart. And what the tests of Gaussian processes share. */
#ifndef MERCER_TESTS_MODEL_KRIGING_H
#define MERCER_TESTS_MODEL_KRIGING_H

#include "model/fitted.h"

typedef long double Long;

static inline void release_kernel(void *kernel) {
    mercer_kernel_destroy(kernel);
}

static inline const mercer_kernel *kernel_of(Fixture *f, const char *expression) {
    mercer_kernel *kernel = NULL;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    assert_ok(f, arena_adopt(f->context, &f->arena, kernel, release_kernel));
    return kernel;
}

static inline Matrix blank(Fixture *f, int64_t rows, int64_t columns) {
    return random_matrix(f, MERCER_FLOAT64, rows, columns);
}

static inline Matrix gram_of(Fixture *f, const char *expression, Matrix x, Matrix y) {
    Matrix k = blank(f, x.rows, y.rows);
    assert_ok(f, mercer_kernel_gram(f->context, kernel_of(f, expression), &x, &y, &k));
    return k;
}

/* Options that tune nothing. */
static inline mercer_gp_options fixed(double noise, mercer_gp_mean mean) {
    mercer_gp_options options;
    mercer_gp_options_init(&options, sizeof options);
    options.noise = noise;
    options.mean = mean;
    options.tune = false;
    return options;
}

static inline mercer_model *fit_gp(Fixture *f, const char *expression, mercer_dataset data,
                                   mercer_gp_options options) {
    mercer_model *model = NULL;
    assert_ok(f, mercer_gp_fit(f->context, kernel_of(f, expression), &data, &options, &model));
    return keep(f, model);
}

static inline Matrix variance_of(Fixture *f, const mercer_model *model, Matrix x) {
    Matrix out = blank(f, x.rows, mercer_model_target_count(model));
    assert_ok(f, mercer_gp_variance(f->context, model, &(mercer_gp_query){.x = x}, &out));
    return out;
}

static inline Matrix covariance_of(Fixture *f, const mercer_model *model, mercer_gp_query query) {
    Matrix out = blank(f, query.x.rows, query.x.rows * mercer_model_target_count(model));
    assert_ok(f, mercer_gp_covariance(f->context, model, &query, &out));
    return out;
}

static inline double evidence_of(Fixture *f, const mercer_model *model) {
    double log_evidence = 0;
    assert_ok(f, mercer_gp_log_evidence(f->context, model, &log_evidence));
    return log_evidence;
}

static inline void assert_near(Matrix a, Matrix b, double tolerance) {
    assert_true(a.rows == b.rows && a.columns == b.columns);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            assert_close(matrix_get(a, i, j), matrix_get(b, i, j), tolerance);
}

static inline void assert_same_process(Fixture *f, const mercer_model *a, const mercer_model *b,
                                       Matrix x, double tolerance) {
    assert_near(predict(f, a, x), predict(f, b, x), tolerance);
    assert_near(variance_of(f, a, x), variance_of(f, b, x), tolerance);
    assert_close(evidence_of(f, a), evidence_of(f, b), tolerance * (1 + fabs(evidence_of(f, b))));
}

static inline mercer_model *reloaded(Fixture *f, const mercer_model *model, size_t *size) {
    mercer_model *copy = NULL;
    assert_ok(f, mercer_model_serialize(f->context, model, NULL, 0, size));
    void *bytes = arena_allocate(f->context, &f->arena, (int64_t)*size, 1);
    assert_ok(f, mercer_model_serialize(f->context, model, bytes, *size, size));
    assert_ok(f, mercer_model_deserialize(f->context, bytes, *size, &copy));
    return keep(f, copy);
}

typedef struct Kriging {
    Matrix mean, covariance, alpha;
    double log_evidence;
} Kriging;

/* Gauss and Jordan, with pivoting, on `size` rows of `width`. Returns log |determinant|. */
static inline Long eliminate(Long *a, int64_t size, int64_t width) {
    Long log_determinant = 0;
    for (int64_t k = 0; k < size; k++) {
        int64_t best = k;
        for (int64_t i = k; i < size; i++)
            best = fabsl(a[i * width + k]) > fabsl(a[best * width + k]) ? i : best;
        Long pivot = a[best * width + k];
        log_determinant += logl(fabsl(pivot));
        for (int64_t j = 0; j < width; j++) {
            Long value = a[best * width + j] / pivot;
            a[best * width + j] = a[k * width + j];
            a[k * width + j] = value;
        }
        for (int64_t i = 0; i < size; i++) {
            Long factor = i == k ? 0 : a[i * width + k];
            for (int64_t j = k; j < width; j++)
                a[i * width + j] -= factor * a[k * width + j];
        }
    }
    return log_determinant;
}

/* Entry i of a point's covariances, followed by its trend terms. */
static inline Long bordered(Matrix k, Matrix x, int64_t point, int64_t i) {
    if (i < k.columns)
        return matrix_get(k, point, i);
    return i == k.columns ? 1 : matrix_get(x, point, i - k.columns - 1);
}

/* For one target. The posterior is that of the summand `part`, or of all if that is NULL. */
static inline Kriging krige(Fixture *f, const char *expression, const char *part, Matrix x,
                            Matrix y, const double *noise, mercer_gp_mean mean, Matrix at) {
    int64_t n = x.rows, m = at.rows;
    int64_t q = mean == MERCER_MEAN_ZERO ? 0 : mean == MERCER_MEAN_LINEAR ? 1 + x.columns : 1;
    int64_t size = n + q, width = size + m + 1, seen = part ? n : size;
    Matrix k = gram_of(f, expression, x, x), cross = gram_of(f, part ? part : expression, at, x);
    Long *a = arena_allocate(f->context, &f->arena, size * width, sizeof *a);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < size; j++)
            a[i * width + j] = a[j * width + i] = bordered(k, x, i, j) + (i == j ? noise[i] : 0);
        a[i * width + size + m] = matrix_get(y, i, 0);
    }
    for (int64_t p = 0; p < m; p++)
        for (int64_t i = 0; i < seen; i++)
            a[i * width + size + p] = bordered(cross, at, p, i);
    Long sum = eliminate(a, size, width) + (Long)(n - q) * logl(2 * acosl(-1));
    Kriging result = {blank(f, m, 1), gram_of(f, part ? part : expression, at, at), blank(f, n, 1),
                      0};
    for (int64_t i = 0; i < n; i++) {
        sum += matrix_get(y, i, 0) * a[i * width + size + m];
        matrix_set(result.alpha, i, 0, (double)a[i * width + size + m]);
    }
    result.log_evidence = (double)(-sum / 2);
    for (int64_t p = 0; p < m; p++) {
        for (int64_t r = 0; r <= m; r++) {
            Long dot = 0;
            for (int64_t i = 0; i < seen; i++)
                dot += bordered(cross, at, p, i) * a[i * width + size + r];
            if (r == m)
                matrix_set(result.mean, p, 0, (double)dot);
            else
                matrix_set(result.covariance, p, r,
                           (double)(matrix_get(result.covariance, p, r) - dot));
        }
    }
    return result;
}

/* Makes every third row from the tenth on a copy of an earlier one. */
static inline Matrix with_repeats(Matrix x) {
    for (int64_t i = 9; i < x.rows; i += 3)
        matrix_copy(matrix_rows(x, i % 7, 1), matrix_rows(x, i, 1));
    return x;
}

static inline double *uniform(Fixture *f, int64_t count, double low, double high) {
    double *values = blank(f, count, 1).data;
    for (int64_t i = 0; i < count; i++)
        values[i] = low + (high - low) * draw_uniform(&f->draws);
    return values;
}

#endif
