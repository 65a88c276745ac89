#include "gram/verdict.h"

#include "gram/operator.h"
#include "gram/product.h"
#include "solve/cholesky.h"
#include "solve/columns.h"
#include "solve/krylov.h"
#include "solve/spectral.h"

enum {
    POLISHED_ROWS = 256, /* a direction is improved within at least this many */
    POLISHING_PASSES = 24
};

/* A comparison of two entries has no n to gain a margin from. */
static const double PAIR_ROUNDING = 1e-11;

/* A shift above this could hide a direction that a few rows would show. */
static const double COARSE_SHIFT = 1e-4;

typedef struct Trial {
    Matrix k;
    Rounding rounding;
    double norm;    /* of K with its diagonal scaled to 1 */
    double *scales; /* S */
    double shift;   /* the matrix on trial is S K S + shift I */
    Arena *arena;   /* for the witness */
    Witness *witness;
} Trial;

double arithmetic_rounding(Precision precision) {
    return 16 * precision_epsilon(precision);
}

Precision precision_of_entries(Matrix k) {
    bool fractions = k.precision == MERCER_FLOAT32;
    for (int64_t i = 0; k.precision == MERCER_FLOAT64 && i < k.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double entry = matrix_get(k, i, j);
            if (fabs(entry) > FLT_MAX || (float)entry != entry)
                return MERCER_FLOAT64;
            fractions = fractions || entry != floor(entry);
        }
    }
    return fractions ? MERCER_FLOAT32 : MERCER_FLOAT64;
}

/* Allows for float64 arithmetic, and for `level` entries' worth of rounding in each row. */
static void set_allowance(Trial *t, double level) {
    Rounding r = t->rounding;
    double share = 32 * spectral_noise(t->k.rows, t->norm) + level * (r.relative + r.arithmetic);
    double largest = fmax(matrix_largest(matrix_diagonal(t->k)), fmax(r.absolute, DBL_MIN));
    t->shift = share + level * r.absolute / largest;
    for (int64_t i = 0; i < t->k.rows; i++) {
        double size = share / t->shift * fabs(matrix_get(t->k, i, i));
        t->scales[i] = 1 / sqrt(fmax(size + level * r.absolute / t->shift, DBL_MIN));
    }
}

/* On the first `size` rows. */
static mercer_status trial_operator(mercer_context *context, Arena *arena, const Trial *t,
                                    int64_t size, Operator *a) {
    Operator *k;
    ALLOCATE(context, arena, k, 1);
    TRY(matrix_operator(context, arena, matrix_block(t->k, 0, 0, size, size), k));
    return operator_shifted(context, arena, k, t->scales, t->shift, a);
}

/* Moves a direction towards the lowest eigenvector, and offers it. */
static mercer_status polish(mercer_context *context, const Trial *t, const Operator *a,
                            double *direction, bool warm) {
    double value;
    Eigenpairs pair = {&value, .vectors = mercer_matrix_float64(direction, 1, a->size)};
    KrylovGoal goal = {.least = true, .warm = warm, .most_passes = POLISHING_PASSES};
    TRY(progress_begin(context, "looking for a witness"));
    TRY(krylov_eigenpairs(context, a, goal, &pair));
    scale_rows(mercer_matrix_float64(direction, a->size, 1), t->scales);
    TRY(witness_offer(context, t->arena, t->k, t->rounding, direction, a->size, t->witness));
    return progress_end(context);
}

/* With A factored up to a row whose part before the diagonal is b, the failed pivot is c' A c for
 * c = (-inverse(A) b, 1). */
static mercer_status follow_failure(mercer_context *context, Arena *arena, const Trial *t,
                                    const Cholesky *factor) {
    int64_t row = factor->size;
    Operator a;
    double *direction;
    TRY(trial_operator(context, arena, t, min_int64(t->k.rows, row + POLISHED_ROWS), &a));
    ALLOCATE(context, arena, direction, a.size);
    for (int64_t j = 0; j < row; j++)
        direction[j] = -t->scales[row] * matrix_get(t->k, row, j) * t->scales[j];
    Matrix before = mercer_matrix_float64(direction, row, 1);
    if (row > 0)
        TRY(cholesky_solve(context, factor, before, before));
    direction[row] = 1;
    return polish(context, t, &a, direction, true);
}

static mercer_status factor_or_follow(mercer_context *context, Arena *arena, const Trial *t,
                                      bool *definite) {
    Operator a;
    Cholesky factor;
    TRY(trial_operator(context, arena, t, t->k.rows, &a));
    TRY(progress_begin(context, "checking the kernel"));
    TRY(cholesky_factor(context, arena, &a, MERCER_FLOAT64, &factor, definite));
    TRY(progress_end(context));
    return *definite ? MERCER_OK : follow_failure(context, arena, t, &factor);
}

static mercer_status try_level(mercer_context *context, Trial *t, double level, bool *definite) {
    Arena arena = {0};
    set_allowance(t, level);
    return arena_finish(&arena, factor_or_follow(context, &arena, t, definite));
}

static mercer_status search_whole(mercer_context *context, const Trial *t) {
    Operator a;
    double *direction;
    ALLOCATE(context, t->arena, direction, t->k.rows);
    TRY(trial_operator(context, t->arena, t, t->k.rows, &a));
    return polish(context, t, &a, direction, false);
}

/* Independent errors move an eigenvalue by about sqrt(n) of them, and no errors by more than n. At
 * that last level, whatever fails is beyond rounding. */
static mercer_status allow_for_rounding(mercer_context *context, Trial *t) {
    double n = (double)t->k.rows, level = fmin(n, 1.5 * sqrt(n));
    bool definite;
    TRY(try_level(context, t, level, &definite));
    while (!definite && !t->witness->weights && level < n) {
        level = fmin(n, 4 * level);
        TRY(try_level(context, t, level, &definite));
    }
    return t->witness->weights || t->shift < COARSE_SHIFT ? MERCER_OK : search_whole(context, t);
}

static mercer_status offer_least_diagonal(mercer_context *context, const Trial *t) {
    int64_t least = 0;
    for (int64_t i = 1; i < t->k.rows; i++)
        least = matrix_get(t->k, i, i) < matrix_get(t->k, least, least) ? i : least;
    return witness_offer_pair(context, t->arena, t->k, t->rounding, (Breach){least, least, 0},
                              t->witness);
}

mercer_status judge_matrix(mercer_context *context, Arena *arena, Matrix k, Rounding rounding,
                           Finding *finding) {
    *finding = (Finding){.verdict = MERCER_NOT_A_KERNEL};
    double exact = arithmetic_rounding(MERCER_FLOAT64);
    bool rounded = rounding.absolute > 0 || rounding.relative > 0 || rounding.arithmetic > exact;
    rounding.arithmetic = fmax(rounding.arithmetic, exact);
    Rounding pairs = rounding;
    pairs.arithmetic = fmax(rounding.arithmetic, PAIR_ROUNDING);
    PairSurvey survey;
    TRY(survey_pairs(context, k, pairs, &survey));
    finding->asymmetry = survey.asymmetry;
    if (survey.asymmetry.excess > 0)
        return MERCER_OK;

    Trial t = {k, rounding, fmin(survey.norm, (double)k.rows), .arena = arena,
               .witness = &finding->witness};
    TRY(offer_least_diagonal(context, &t));
    if (survey.minor.excess > 0)
        TRY(witness_offer_pair(context, arena, k, rounding, survey.minor, t.witness));
    if (t.witness->weights)
        return MERCER_OK;

    bool definite;
    ALLOCATE(context, arena, t.scales, k.rows);
    TRY(mercer_context_check_memory(context, cholesky_bytes(k.rows, MERCER_FLOAT64), "the check"));
    TRY(try_level(context, &t, 0, &definite));
    if (!definite && rounded && !t.witness->weights)
        TRY(allow_for_rounding(context, &t));
    if (!t.witness->weights)
        finding->verdict = definite || !rounded ? MERCER_VALID : MERCER_VALID_WITHIN_ROUNDING;
    return MERCER_OK;
}

static mercer_status judge_sample(mercer_context *context, Arena *arena, const Program *program,
                                  Matrix x, int64_t step, bool *indefinite) {
    x.rows = divide_up(x.rows, step);
    x.row_stride *= step;
    double share = 1e-10; /* of the largest entry: a fit is not harmed by less */
    if (program_uses(program, STATISTIC_STORED)) {
        x.columns = x.rows;
        x.column_stride *= step;
        share = 5e-6; /* it may have passed through float32, or a file with six digits */
    }
    Basis basis;
    Matrix k;
    TRY(mercer_context_check_memory(context, sizeof(double) * (double)x.rows * (double)x.rows,
                                    "checking the kernel"));
    TRY(basis_prepare(context, arena, program, x, MERCER_FLOAT64, &basis));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, x.rows, &k));
    TRY(basis_gram(context, &basis, NULL, k));
    Finding finding;
    TRY(judge_matrix(context, arena, k, (Rounding){.absolute = share * matrix_largest(k)},
                     &finding));
    *indefinite = finding.verdict == MERCER_NOT_A_KERNEL;
    return MERCER_OK;
}

mercer_status gram_sample_indefinite(mercer_context *context, const Program *program, Matrix x,
                                     bool *indefinite) {
    int64_t step = min_int64(divide_up(x.rows, 512), 8);
    Arena arena = {0};
    return arena_finish(&arena, judge_sample(context, &arena, program, x, step, indefinite));
}

mercer_status gram_indefinite(mercer_context *context, const Program *program, Matrix x,
                              bool *indefinite) {
    Arena arena = {0};
    return arena_finish(&arena, judge_sample(context, &arena, program, x, 1, indefinite));
}
