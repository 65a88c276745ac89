#include "gram/symmetry.h"

#include "base/number.h"

/* Of a pair's own scale, and of the matrix's usual one. */
static const double FIT_TOLERANCE = 1e-5;

enum {
    BLOCK = 48
};

typedef struct Rules {
    Rounding rounding;
    double *roots;    /* of the diagonal's ceilings */
    double *inverses; /* of the roots, or 0 */
} Rules;

static inline double asymmetry_excess(Rounding r, double lower, double upper, double reach) {
    return fabs(lower - upper) - 2 * (r.absolute + r.arithmetic * reach) -
           (r.relative + r.arithmetic) * (fabs(lower) + fabs(upper));
}

static inline double minor_excess(Rounding r, double lower, double reach) {
    return fabs(lower) * (1 - r.relative) - r.absolute - (1 + r.arithmetic) * reach;
}

static void keep_worse(Breach *worst, Breach other) {
    if (other.excess > worst->excess)
        *worst = other;
}

/* Entries (i, first) and on, with their mirror images. The first loop only asks whether anything is
 * wrong, so that it vectorises. */
static void survey_row(const Rules *rules, int64_t i, int64_t first, int64_t count,
                       const double *lower, const double *upper, PairSurvey *survey) {
    Rounding r = rules->rounding;
    const double *roots = rules->roots + first, *inverses = rules->inverses + first;
    double root = rules->roots[i], inverse = rules->inverses[i], squares = 0, breaches = 0;
#pragma omp simd reduction(+ : squares, breaches)
    for (int64_t j = 0; j < count; j++) {
        double reach = root * roots[j], scaled = lower[j] * inverse * inverses[j];
        double gap = asymmetry_excess(r, lower[j], upper[j], reach);
        double excess = minor_excess(r, lower[j], reach);
        squares += scaled * scaled;
        breaches += (gap > 0 ? 1.0 : 0.0) + (excess > 0 ? 1.0 : 0.0);
    }
    survey->norm += squares;
    for (int64_t j = 0; breaches > 0 && j < count; j++) {
        double reach = root * roots[j];
        keep_worse(&survey->asymmetry,
                   (Breach){i, first + j, asymmetry_excess(r, lower[j], upper[j], reach)});
        keep_worse(&survey->minor, (Breach){i, first + j, minor_excess(r, lower[j], reach)});
    }
}

static PairSurvey survey_strip(const Rules *rules, Matrix k, int64_t top) {
    double lower[BLOCK][BLOCK], upper[BLOCK][BLOCK];
    PairSurvey survey = {0};
    int64_t rows = min_int64(BLOCK, k.rows - top);
    for (int64_t left = 0; left <= top; left += BLOCK) {
        int64_t columns = min_int64(BLOCK, k.rows - left);
        matrix_copy(matrix_block(k, top, left, rows, columns),
                    (Matrix){lower, rows, columns, BLOCK, 1, MERCER_FLOAT64});
        matrix_copy(matrix_block(k, left, top, columns, rows),
                    (Matrix){upper, columns, rows, 1, BLOCK, MERCER_FLOAT64});
        for (int64_t i = 0; i < rows; i++)
            survey_row(rules, top + i, left, left < top ? columns : i + 1, lower[i], upper[i],
                       &survey);
    }
    return survey;
}

static mercer_status survey_strips(mercer_context *context, Arena *arena, Matrix k,
                                   Rounding rounding, PairSurvey *survey) {
    int64_t n = k.rows, count = divide_up(n, BLOCK);
    Rules rules = {.rounding = rounding};
    PairSurvey *strips;
    ALLOCATE(context, arena, rules.roots, n);
    ALLOCATE(context, arena, rules.inverses, n);
    ALLOCATE(context, arena, strips, count);
    for (int64_t i = 0; i < n; i++) {
        rules.roots[i] = sqrt(fmax(0, rounding_ceiling(rounding, matrix_get(k, i, i))));
        rules.inverses[i] = rules.roots[i] > 0 ? 1 / rules.roots[i] : 0;
    }
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(context_threads(context, 8 * (double)(n * n)))
    for (int64_t s = count - 1; s >= 0; s--)
        strips[s] = survey_strip(&rules, k, s * BLOCK);
    *survey = (PairSurvey){0};
    for (int64_t s = 0; s < count; s++) {
        keep_worse(&survey->asymmetry, strips[s].asymmetry);
        keep_worse(&survey->minor, strips[s].minor);
        survey->norm += strips[s].norm;
    }
    survey->norm = sqrt(fmax(1, 2 * survey->norm - (double)n));
    return MERCER_OK;
}

mercer_status survey_pairs(mercer_context *context, Matrix k, Rounding rounding,
                           PairSurvey *survey) {
    Arena arena = {0};
    return arena_finish(&arena, survey_strips(context, &arena, k, rounding, survey));
}

mercer_status check_square(mercer_context *context, Matrix k) {
    if (k.rows == k.columns)
        return MERCER_OK;
    return FAIL(context, MERCER_INVALID_ARGUMENT,
                "a precomputed kernel must be a square matrix, but x is %" PRId64 " x %" PRId64,
                k.rows, k.columns);
}

void describe_asymmetry(mercer_context *context, Matrix k, Breach asymmetry) {
    int64_t i = asymmetry.column, j = asymmetry.row;
    char upper[NUMBER_CAPACITY], lower[NUMBER_CAPACITY];
    number_format(matrix_get(k, i, j), upper);
    number_format(matrix_get(k, j, i), lower);
    context_set_message(context,
                        "not symmetric: entry (%" PRId64 ", %" PRId64 ") is %s, but entry (%" PRId64
                        ", %" PRId64 ") is %s (counting from 0)",
                        i, j, upper, j, i, lower);
}

/* The geometric mean of the largest entries of the rows, or of the diagonal's, that are not 0. */
static double usual_size(Matrix k, bool diagonal) {
    double logs = 0, count = 0;
    for (int64_t i = 0; i < k.rows; i++) {
        double largest =
            diagonal ? fabs(matrix_get(k, i, i)) : matrix_largest(matrix_rows(k, i, 1));
        logs += largest > 0 ? log(largest) : 0;
        count += largest > 0;
    }
    return count > 0 ? exp(logs / count) : 0;
}

mercer_status check_symmetric(mercer_context *context, Matrix k) {
    TRY(check_square(context, k));
    /* A kernel's diagonal bounds its entries. Whole rows set the scale only where it does not. */
    PairSurvey survey;
    for (int i = 0; i == 0 || (i == 1 && survey.minor.excess > 0); i++) {
        Rounding rounding = {.absolute = FIT_TOLERANCE / 2 * usual_size(k, i == 0),
                             .arithmetic = FIT_TOLERANCE / 2};
        TRY(survey_pairs(context, k, rounding, &survey));
        if (!(survey.asymmetry.excess > 0))
            return MERCER_OK;
    }
    describe_asymmetry(context, k, survey.asymmetry);
    return FAIL(context, MERCER_INVALID_ARGUMENT, "the precomputed kernel is %s", context->message);
}
