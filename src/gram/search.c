#include "gram/search.h"

#include "base/random.h"
#include "base/selection.h"
#include "gram/product.h"
#include "kernel/coordinates.h"
#include "kernel/kernel.h"

#define COUNT(array) ((int64_t)(sizeof(array) / sizeof *(array)))

enum {
    MOST_POINTS = 96,
    MOST_COLUMNS = 100000
};

/* Plain cases come first, as they make the plainest counter-examples. */
static const int64_t SIZES[] = {12, MOST_POINTS};
static const int64_t EXTRA_COLUMNS[] = {0, 1, 2, 4, 9};
static const double SCALES[] = {1, 10, 0.1, 100, 0.01, 1000, 0.001};

/* In an entry: ten times the tile engine's promise. A search meets far worse scales than data has,
 * and a callback may not be careful about them. */
static const double COMPUTING_ROUNDING = 1e-11, SEARCH_ROUNDING = 1e-9;

/* A point is kept if the witness would lose more than this factor of its depth without it. */
static const double WEAKENING = 100;

mercer_status specimen_take(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                            Matrix x, bool evaluate, Specimen *specimen) {
    *specimen = (Specimen){.points = x};
    Program program;
    Basis basis;
    TRY(kernel_resolve(context, arena, kernel, &(KernelData){.x = x}, &specimen->kernel));
    TRY(program_lower(context, arena, specimen->kernel, x.columns, &program));
    TRY(program_check_domain(context, &program, "x", x));
    if (!evaluate)
        return MERCER_OK;
    TRY(mercer_context_check_memory(context, 12 * (double)x.rows * (double)x.rows, "the check"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, x.rows, &specimen->k));
    TRY(progress_begin(context, "computing the Gram matrix"));
    TRY(basis_prepare(context, arena, &program, x, MERCER_FLOAT64, &basis));
    TRY(basis_gram(context, &basis, &x, specimen->k));
    return progress_end(context);
}

Rounding specimen_rounding(const Specimen *specimen, Rounding rounding) {
    rounding.arithmetic = fmax(fmax(rounding.arithmetic, COMPUTING_ROUNDING),
                               arithmetic_rounding(precision_of_entries(specimen->k)));
    return rounding;
}

/* With two digits, so that they can be checked by hand. */
static void draw_points(Random *random, double scale, bool positive, Matrix x) {
    double per_unit = 10 / scale;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            double steps = (double)(random_below(random, 61) - 30);
            steps = positive ? fabs(steps) + 1 : steps;
            matrix_set(x, i, j, scale < 10 ? steps / round(per_unit) : steps * (scale / 10));
        }
    }
}

static mercer_status restrict_to(mercer_context *context, Arena *arena, const Specimen *whole,
                                 Selection rows, Rounding rounding, Specimen *part) {
    *part = *whole;
    TRY(matrix_gather(context, arena, whole->points, rows, select_all(whole->points.columns),
                      &part->points));
    TRY(matrix_gather(context, arena, whole->k, rows, rows, &part->k));
    return judge_matrix(context, arena, part->k, rounding, &part->finding);
}

/* Leaves out one point at a time, for as long as the others refute the kernel nearly as clearly. */
static mercer_status shrink(mercer_context *context, Arena *arena, Rounding rounding,
                            Specimen *found) {
    int64_t rows[MOST_POINTS];
    Breach asymmetry = found->finding.asymmetry;
    if (asymmetry.excess > 0) {
        Specimen whole = *found;
        Selection pair = {(int64_t[]){asymmetry.column, asymmetry.row}, 2};
        return restrict_to(context, arena, &whole, pair, rounding, found);
    }
    double enough = found->finding.witness.value / WEAKENING;
    for (int64_t out = found->k.rows - 1; out >= 0 && found->k.rows > 1; out--) {
        for (int64_t i = 0; i + 1 < found->k.rows; i++)
            rows[i] = i + (i >= out);
        Specimen part;
        TRY(restrict_to(context, arena, found, (Selection){rows, found->k.rows - 1}, rounding,
                        &part));
        if (part.finding.witness.weights && part.finding.witness.value <= enough)
            *found = part;
    }
    return MERCER_OK;
}

typedef struct Search {
    const mercer_kernel *kernel;
    int64_t least_columns, column_choices;
    Rounding rounding;
} Search;

/* Leaves *found without points unless they refute the kernel. */
static mercer_status try_set(mercer_context *context, Arena *arena, const Search *search,
                             int64_t number, Specimen *found) {
    Random random = random_stream(context, RANDOM_SEARCH, number);
    bool positive = number % 2;
    double scale = SCALES[number / 2 % COUNT(SCALES)];
    number /= 2 * COUNT(SCALES);
    int64_t columns = search->least_columns + EXTRA_COLUMNS[number % search->column_choices];
    Matrix x;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, SIZES[number / search->column_choices],
                        columns, &x));
    draw_points(&random, scale, positive, x);
    Specimen specimen;
    TRY(specimen_take(context, arena, search->kernel, x, true, &specimen));
    Rounding rounding = specimen_rounding(&specimen, search->rounding);
    TRY(judge_matrix(context, arena, specimen.k, rounding, &specimen.finding));
    if (specimen.finding.verdict != MERCER_NOT_A_KERNEL)
        return MERCER_OK;
    *found = specimen;
    return shrink(context, arena, rounding, found);
}

static void release_arena(void *arena) {
    arena_release(arena);
}

mercer_status search_counter_example(mercer_context *context, Arena *arena,
                                     const mercer_kernel *kernel, int64_t columns,
                                     Rounding rounding, Specimen *found, int64_t *tried) {
    rounding.arithmetic = fmax(rounding.arithmetic, SEARCH_ROUNDING);
    Search search = {kernel, columns ? columns : kernel_least_columns(kernel),
                     columns ? 1 : COUNT(EXTRA_COLUMNS), rounding};
    if (search.least_columns > MOST_COLUMNS)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "a search takes at most %d columns",
                    MOST_COLUMNS);
    Arena *scratch;
    ALLOCATE(context, arena, scratch, 1);
    TRY(arena_adopt(context, arena, scratch, release_arena));
    *found = (Specimen){0};
    *tried = 0;
    mercer_status status = MERCER_OK;
    int64_t sets = 2 * COUNT(SCALES) * search.column_choices * COUNT(SIZES);
    for (int64_t number = 0; number < sets && found->points.rows == 0; number++) {
        arena_release(scratch);
        status = try_set(context, scratch, &search, number, found);
        *tried += status == MERCER_OK;
        /* Points outside the kernel's domain or width, or on which it overflows, tell nothing. */
        bool undefined = status == MERCER_INVALID_ARGUMENT || status == MERCER_NUMERICAL_ERROR;
        if (!undefined || found->points.rows > 0)
            TRY(status);
    }
    return *tried > 0 ? MERCER_OK : status;
}
