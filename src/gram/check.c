/* The public checks, and the words for what they find. */
#include "base/options.h"
#include "gram/operator.h"
#include "gram/search.h"
#include "kernel/kernel.h"
#include "solve/spectral.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef mercer_check_options Options;

typedef struct Check {
    mercer_check result; /* first, so that the two share an address */
    Arena arena;
    char summary[MESSAGE_CAPACITY];
} Check;

/* Of the least diagonal entry. */
static const double SLIGHT_ASYMMETRY = 1e-6;

static const Options DEFAULTS = {
    .size = sizeof(Options), .rounding = NAN, .digits = NAN, .columns = NAN};

static const mercer_option OPTION_TABLE[] = {
    {"rounding", "the most that an entry may be off by (default: as the file was written)",
     MERCER_OPTION_NUMBER, offsetof(Options, rounding), 0, NULL},
    {"digits", "or the significant digits that entries were rounded to", MERCER_OPTION_NUMBER,
     offsetof(Options, digits), 1, NULL},
    {"columns", "the columns of the points in a search (default: several numbers)",
     MERCER_OPTION_NUMBER, offsetof(Options, columns), 1, NULL},
    {"eigenvalues", "also find the least and greatest eigenvalue, which is slower",
     MERCER_OPTION_FLAG, offsetof(Options, eigenvalues), 0, NULL},
    {0}};

void mercer_check_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_check_option_table(void) {
    return OPTION_TABLE;
}

__attribute__((format(printf, 2, 3))) static void say(Check *check, const char *format, ...) {
    size_t length = strlen(check->summary);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(check->summary + length, sizeof check->summary - length, format, arguments);
    va_end(arguments);
}

/* Text that float32 is written as has 8 or 9 digits. */
static Rounding given_rounding(const Options *options) {
    bool float32 = options->digits == 8 || options->digits == 9;
    return (Rounding){isnan(options->rounding) ? 0 : options->rounding,
                      isnan(options->digits) ? 0 : 5 * pow(10, -options->digits),
                      float32 ? arithmetic_rounding(MERCER_FLOAT32) : 0};
}

static void say_within_rounding(Check *check, const Options *options, Rounding rounding) {
    say(check, "valid within the %s rounding (", options->from_file ? "file's" : "entries'");
    if (rounding.absolute > 0)
        say(check, "up to %.3g%s", rounding.absolute, rounding.relative > 0 ? ", and " : "");
    if (rounding.relative > 0)
        say(check, "%g significant digit%s", options->digits, options->digits == 1 ? "" : "s");
    say(check, "%s): no direction was found in which K is more negative than that explains",
        rounding.absolute > 0 || rounding.relative > 0 ? "" : "float32");
}

static mercer_status record_witness(mercer_context *context, Check *check, Matrix k,
                                    Witness witness) {
    mercer_check *result = &check->result;
    TRY(matrix_duplicate(context, &check->arena, mercer_matrix_float64(witness.weights, k.rows, 1),
                         &result->witness));
    result->value = witness.value;
    result->tolerance = witness.tolerance;
    say(check, "not a kernel: the witness c has c'Kc = %.6g, where rounding explains %.2g at most",
        witness.value, witness.tolerance);
    if (-witness.value < 100 * spectral_noise(k.rows, matrix_largest(matrix_diagonal(k))))
        say(check, "; if K was computed by subtracting entries as large as its largest, give that "
                   "step's error as the rounding");
    return MERCER_OK;
}

static mercer_status find_extremes(mercer_context *context, Arena *arena, Matrix k,
                                   mercer_check *result) {
    Operator a;
    Decomposition spectrum;
    TRY(progress_begin(context, "finding eigenvalues"));
    TRY(matrix_operator(context, arena, k, &a));
    TRY(spectral_decompose(context, arena, &a, NULL, false, &spectrum));
    result->min_eigenvalue = spectrum.values[0];
    result->max_eigenvalue = spectrum.values[k.rows - 1];
    return progress_end(context);
}

/* Has the summary begin with a refusal's grounds, and otherwise leaves it empty. */
static mercer_status record(mercer_context *context, Arena *arena, Check *check, Matrix k,
                            const Finding *finding, const Options *options) {
    mercer_check *result = &check->result;
    result->verdict = finding->verdict;
    result->rows = k.rows;
    if (finding->asymmetry.excess > 0) {
        result->row = finding->asymmetry.column;
        result->column = finding->asymmetry.row;
        describe_asymmetry(context, k, finding->asymmetry);
        say(check, "not a kernel, as it is %s", context->message);
        return MERCER_OK;
    }
    if (finding->witness.weights)
        TRY(record_witness(context, check, k, finding->witness));
    return options->eigenvalues ? find_extremes(context, arena, k, result) : MERCER_OK;
}

/* A matrix made by subtraction, such as a posterior covariance, has errors far above its own last
 * digits, and a slight asymmetry shows their size. Gives 0 for any other asymmetry. */
static double error_shown_by(Matrix k, Breach asymmetry) {
    double gap = fabs(matrix_get(k, asymmetry.row, asymmetry.column) -
                      matrix_get(k, asymmetry.column, asymmetry.row));
    for (int64_t i = 0; i < k.rows; i++)
        if (gap > SLIGHT_ASYMMETRY * matrix_get(k, i, i))
            return 0;
    return 2 * gap;
}

static mercer_status check_matrix(mercer_context *context, Arena *arena, Check *check, Matrix k,
                                  const Options *options) {
    TRY(check_square(context, k));
    Rounding rounding = given_rounding(options);
    rounding.arithmetic = fmax(rounding.arithmetic, arithmetic_rounding(precision_of_entries(k)));
    Finding finding;
    TRY(judge_matrix(context, arena, k, rounding, &finding));
    if (finding.asymmetry.excess > 0 && isnan(options->rounding)) {
        rounding.absolute = error_shown_by(k, finding.asymmetry);
        if (rounding.absolute > 0)
            TRY(judge_matrix(context, arena, k, rounding, &finding));
    }
    if (finding.verdict == MERCER_VALID)
        say(check, "valid: the matrix is symmetric and positive semi-definite");
    else if (finding.verdict == MERCER_VALID_WITHIN_ROUNDING)
        say_within_rounding(check, options, rounding);
    return record(context, arena, check, k, &finding, options);
}

static mercer_status record_kernel(mercer_context *context, Check *check,
                                   const mercer_kernel *kernel) {
    size_t size = strlen(mercer_kernel_text(kernel)) + 1;
    char *text;
    ALLOCATE(context, &check->arena, text, (int64_t)size);
    check->result.kernel = memcpy(text, mercer_kernel_text(kernel), size);
    return MERCER_OK;
}

static mercer_status check_on_rows(mercer_context *context, Arena *arena, Check *check,
                                   const mercer_kernel *kernel, Matrix x, const Options *options) {
    bool known = kernel_is_known_mercer(kernel);
    Specimen specimen;
    if (kernel_is_precomputed(kernel))
        TRY(check_square(context, x));
    TRY(specimen_take(context, arena, kernel, x, !known || options->eigenvalues, &specimen));
    TRY(record_kernel(context, check, specimen.kernel));
    if (!known)
        TRY(judge_matrix(context, arena, specimen.k,
                         specimen_rounding(&specimen, given_rounding(options)), &specimen.finding));
    if (!known && specimen.finding.verdict != MERCER_NOT_A_KERNEL) {
        specimen.finding.verdict = MERCER_VALID;
        check->result.proven = false;
        say(check, "valid on these %" PRId64 " rows, which proves nothing about other points",
            x.rows);
    }
    return record(context, arena, check, specimen.k, &specimen.finding, options);
}

static mercer_status check_by_search(mercer_context *context, Arena *arena, Check *check,
                                     const mercer_kernel *kernel, const Options *options) {
    if (kernel_is_precomputed(kernel))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a precomputed kernel cannot be checked without its matrix");
    Specimen found;
    int64_t tried, columns = isnan(options->columns) ? 0 : (int64_t)fmin(options->columns, 0x1p62);
    TRY(search_counter_example(context, arena, kernel, columns, given_rounding(options), &found,
                               &tried));
    if (found.points.rows == 0) {
        check->result.proven = false;
        say(check,
            "no counter-example in %" PRId64 " sets of random points, which proves nothing about "
            "other points",
            tried);
        return MERCER_OK;
    }
    TRY(record_kernel(context, check, found.kernel));
    TRY(matrix_duplicate(context, &check->arena, found.points, &check->result.points));
    return record(context, arena, check, found.k, &found.finding, options);
}

static mercer_status run(mercer_context *context, Arena *arena, Check *check,
                         const mercer_kernel *kernel, const Matrix *x, const Options *options) {
    const char *name = kernel ? "x" : "k";
    if (x)
        TRY(matrix_check_input(context, name, x));
    if (x && (x->rows == 0 || x->columns == 0))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s is empty", name);
    if (!isnan(options->columns) && (x || options->columns != floor(options->columns)))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "columns is %g, but must be a whole number, and is only for a search",
                    options->columns);
    if (x && (!kernel || strcmp(mercer_kernel_text(kernel), "precomputed") == 0)) {
        Matrix k = *x;
        if (matrix_is_sparse(k)) /* its factor is dense anyway */
            TRY(matrix_duplicate(context, arena, *x, &k));
        return check_matrix(context, arena, check, k, options);
    }
    bool known = kernel_is_known_mercer(kernel);
    if (known)
        say(check, "valid by construction: sums and products of Mercer kernels are Mercer kernels");
    if (x)
        return check_on_rows(context, arena, check, kernel, *x, options);
    return known ? MERCER_OK : check_by_search(context, arena, check, kernel, options);
}

/* Of the matrix x, if there is no kernel. */
static mercer_status create(mercer_context *context, const mercer_kernel *kernel, const Matrix *x,
                            const Options *options, mercer_check **result) {
    Options settings = DEFAULTS;
    TRY(options_accept(context, OPTION_TABLE, options, &settings, sizeof settings));
    Check *check = calloc(1, sizeof *check);
    if (!check)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    check->result = (mercer_check){.proven = true,
                                   .summary = check->summary,
                                   .row = -1,
                                   .column = -1,
                                   .value = NAN,
                                   .tolerance = NAN,
                                   .min_eigenvalue = NAN,
                                   .max_eigenvalue = NAN};
    Arena arena = {0};
    mercer_status status = arena_finish(&arena, run(context, &arena, check, kernel, x, &settings));
    if (status == MERCER_OK)
        *result = &check->result;
    else
        mercer_check_destroy(&check->result);
    return status;
}

mercer_status mercer_check_matrix(mercer_context *context, const mercer_matrix *k,
                                  const Options *options, mercer_check **check) {
    REQUIRE(context, check);
    *check = NULL;
    REQUIRE(context, k);
    return create(context, NULL, k, options, check);
}

mercer_status mercer_check_kernel(mercer_context *context, const mercer_kernel *kernel,
                                  const mercer_matrix *x, const Options *options,
                                  mercer_check **check) {
    REQUIRE(context, check);
    *check = NULL;
    REQUIRE(context, kernel);
    return create(context, kernel, x, options, check);
}

void mercer_check_destroy(mercer_check *check) {
    if (check)
        arena_release(&((Check *)check)->arena);
    free(check);
}
