/* Random Fourier features (Rahimi and Recht 2007): psi_j(x) = a cos(w_j . x + b_j).
 *
 * That is itself a kernel value, between (x - centre, 1) and (w_j, b_j + w_j . centre) / 2 pi, so
 * the tile engine computes it. Phases taken from a centre keep their digits far from the origin. */
#include "base/sparse.h"
#include "gram/features/frequencies.h"
#include "gram/features/rows.h"
#include "gram/product.h"
#include "kernel/coordinates.h"

#include <math.h>

enum {
    BATCH_ROWS = 24576,
    BATCH_ENTRIES = 1 << 20,
    GLANCED_ROWS = 4,
    /* A row at a time, a cosine and a non-zero cost as much as this many columns of a tile. */
    COSINE_COLUMNS = 1000,
    NONZERO_COLUMNS = 16
};

/* The phases, in turns, up to which float32 gives five digits and float64 three. */
static const double FLOAT32_TURNS = 16;
static const double FLOAT64_TURNS = 0x1p40;

typedef struct Waves {
    Leaf leaf;
    Program program;
    Basis bases[2]; /* by precision */
    Matrix frequencies, offsets;
    const double *centre;
    double *fastest;   /* each column's highest frequency, in turns */
    bool fits_float32; /* whether they are all well inside its range */
} Waves;

static mercer_status identity_leaf(mercer_context *context, Arena *arena, int64_t depth,
                                   Leaf *leaf) {
    int64_t *columns;
    ALLOCATE(context, arena, columns, depth);
    for (int64_t j = 0; j < depth; j++)
        columns[j] = j;
    *leaf = (Leaf){columns, depth, .depth = depth};
    return MERCER_OK;
}

static mercer_status take_waves(mercer_context *context, const FeatureOptions *options,
                                Matrix frequencies, Matrix offsets) {
    REQUIRE(context, options->frequencies);
    REQUIRE(context, options->offsets);
    Matrix given = mercer_matrix_float64(options->offsets, 1, offsets.columns);
    TRY(matrix_check_input(context, "frequencies", options->frequencies));
    TRY(matrix_check_output(context, "frequencies", options->frequencies, frequencies.rows,
                            frequencies.columns));
    TRY(matrix_check_input(context, "offsets", &given));
    matrix_copy(*options->frequencies, frequencies);
    matrix_copy(given, offsets);
    return MERCER_OK;
}

static mercer_status fit(mercer_context *context, Arena *arena, const MapSource *source,
                         const KernelData *data, const FeatureOptions *options) {
    int64_t d = source->column_count;
    int64_t m = whole_or(options->dim,
                         options->frequencies ? options->frequencies->columns : DEFAULT_DIMENSION);
    TRY(feature_check_memory(context, m, 4 * (d + 1)));
    Leaf all_columns;
    TRY(identity_leaf(context, arena, d, &all_columns));
    TRY(leaf_find_centre(context, &all_columns, data->x, source->centre.data));
    Matrix frequencies, offsets;
    TRY(state_add_array(context, source->state, "frequencies", d, m, &frequencies));
    TRY(state_add_array(context, source->state, "offsets", 1, m, &offsets));
    if (options->frequencies || options->offsets)
        return take_waves(context, options, frequencies, offsets);
    return draw_waves(context, arena, source->kernel->root, frequencies, offsets.data);
}

/* Writes the rows (x - centre, 1), and returns the size of the terms in the largest phase. */
static double centre_rows(const Waves *waves, Matrix x, Matrix rows) {
    double largest = 0;
    matrix_copy(x, matrix_columns(rows, 0, x.columns));
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = matrix_address(rows, i, 0);
        double squares = 0;
#pragma omp simd reduction(+ : squares)
        for (int64_t j = 0; j < x.columns; j++) {
            row[j] -= waves->centre[j];
            squares += (row[j] * waves->fastest[j]) * (row[j] * waves->fastest[j]);
        }
        row[x.columns] = 1;
        largest = squares <= largest ? largest : fmin(squares, INFINITY);
    }
    return sqrt(largest);
}

static bool is_mostly_zeros(Matrix x) {
    int64_t count = x.columns > COSINE_COLUMNS ? min_int64(x.rows, GLANCED_ROWS) : 0;
    int64_t nonzeros = 0;
    for (int64_t i = 0; i < count; i++)
        FOR_NONZEROS (x, i * x.rows / count, entry)
            nonzeros++;
    return NONZERO_COLUMNS * nonzeros < (x.columns - COSINE_COLUMNS) * count;
}

/* Such rows lie about the origin, and centring would fill them in. */
static void compute_from_nonzeros(const void *self, Matrix x, int64_t row, double *phases,
                                  double *features) {
    const Waves *waves = self;
    int64_t m = waves->offsets.columns;
    matrix_copy(waves->offsets, mercer_matrix_float64(phases, 1, m));
    FOR_NONZEROS (x, row, entry) {
        const double *frequencies = matrix_address(waves->frequencies, entry.column, 0);
        for (int64_t k = 0; k < m; k++)
            phases[k] += entry.value * frequencies[k];
    }
    for (int64_t k = 0; k < m; k++)
        features[k] = waves->leaf.a * cos(phases[k]);
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    const Waves *waves = map->self;
    if (is_mostly_zeros(x))
        return map_rows(context, arena, &(RowMap){waves, out.columns, compute_from_nonzeros}, x,
                        out);
    int64_t batch = min_int64(BATCH_ROWS, round_up(divide_up(BATCH_ENTRIES, x.columns), 96));
    Matrix buffer;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, min_int64(batch, x.rows), x.columns + 1,
                        &buffer));
    Span whole = progress_current_span(context);
    for (int64_t first = 0; first < x.rows; first += batch) {
        Matrix rows = matrix_rows(buffer, 0, min_int64(batch, x.rows - first));
        double turns = centre_rows(waves, matrix_rows(x, first, rows.rows), rows);
        if (turns > FLOAT64_TURNS)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "a row is %.1e wavelengths from the fitted rows' centre, where rounding "
                        "decides the phase: the kernel is too narrow for this data",
                        turns);
        bool narrow =
            out.precision == MERCER_FLOAT32 && waves->fits_float32 && turns <= FLOAT32_TURNS;
        TRY(progress_within(context, whole, (double)first / (double)x.rows,
                            (double)(first + rows.rows) / (double)x.rows));
        TRY(basis_gram(context, &waves->bases[narrow ? MERCER_FLOAT32 : MERCER_FLOAT64], &rows,
                       matrix_rows(out, first, rows.rows)));
    }
    return MERCER_OK;
}

/* The rounding of w . centre is the same for all rows, and for both waves of a pair: it only
 * shifts an offset that is random anyway. */
static mercer_status prepare_waves(mercer_context *context, Arena *scratch, Arena *arena,
                                   Waves *waves) {
    Matrix frequencies = waves->frequencies;
    const double *offsets = waves->offsets.data;
    int64_t d = frequencies.rows;
    int64_t m = frequencies.columns;
    Matrix turns;
    TRY(matrix_allocate(context, scratch, MERCER_FLOAT64, m, d + 1, &turns));
    matrix_copy(matrix_transposed(frequencies), matrix_columns(turns, 0, d));
    for (int64_t k = 0; k < m; k++) {
        double *wave = matrix_address(turns, k, 0);
        double phase = 0;
        for (int64_t j = 0; j < d; j++) {
            wave[j] *= M_1_PI / 2;
            phase += wave[j] * waves->centre[j];
            waves->fastest[j] =
                fabs(wave[j]) > waves->fastest[j] ? fabs(wave[j]) : waves->fastest[j];
        }
        wave[d] = remainder(remainder(phase, 1) + offsets[k] * (M_1_PI / 2), 1);
    }
    int64_t row, column;
    if (matrix_find_nonfinite(turns, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the kernel's frequencies overflow");
    waves->fits_float32 = true;
    for (int64_t j = 0; j < d; j++)
        waves->fits_float32 &= waves->fastest[j] > 1e-30 && waves->fastest[j] < 1e30;
    for (int precision = MERCER_FLOAT64; precision <= MERCER_FLOAT32; precision++)
        TRY(basis_prepare(context, arena, &waves->program, turns, (Precision)precision,
                          &waves->bases[precision]));
    return MERCER_OK;
}

static mercer_status open_waves(mercer_context *context, const MapSource *source, FeatureMap *map) {
    static const Instruction ONE_LEAF = {.operation = OPERATION_LEAF};
    State *state = source->state;
    int64_t d = source->column_count;
    Matrix frequencies, offsets;
    TRY(state_require_array(context, state, "frequencies", d, ANY_SIZE, &frequencies));
    TRY(state_require_array(context, state, "offsets", 1, frequencies.columns, &offsets));
    if (offsets.columns == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "there are no frequencies");

    Waves *waves;
    ALLOCATE(context, &state->arena, waves, 1);
    ALLOCATE(context, &state->arena, waves->fastest, d);
    TRY(identity_leaf(context, &state->arena, d + 1, &waves->leaf));
    waves->leaf.statistic = STATISTIC_DOT;
    waves->leaf.profile = PROFILE_COSINE;
    waves->leaf.a = sqrt(2 * stationary_variance(source->kernel->root) / (double)offsets.columns);
    waves->program = (Program){&waves->leaf, 1, &ONE_LEAF, 1, .stack_depth = 1};
    waves->frequencies = frequencies;
    waves->offsets = offsets;
    waves->centre = source->centre.data;
    *map = (FeatureMap){offsets.columns, waves, apply, NULL, "fourier"};
    Arena scratch = {0};
    return arena_finish(&scratch, prepare_waves(context, &scratch, &state->arena, waves));
}

const FeatureMethod FOURIER_METHOD = {TAKES_DIM | TAKES_WAVES, .approximate = true, has_spectrum,
                                      fit, open_waves};
