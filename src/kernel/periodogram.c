/* The residuals are spread onto a fine even grid, whose Fourier transform then gives the
 * periodogram at all frequencies at once (Press and Rybicki 1989). */
#include "kernel/periodogram.h"

#include "kernel/start.h"

#include <complex.h>
#include <math.h>

enum {
    TREND_TERMS = 4,
    MOST_TARGETS = 4,
    OVERSAMPLING = 4,  /* frequencies for each cycle over the span */
    CELLS_PER_GAP = 2, /* at least */
    LARGEST_GRID = 1 << 22
};

typedef struct Spectrum {
    double *power; /* entry k is for k / OVERSAMPLING cycles over the span */
    int64_t count;
} Spectrum;

/* In place, for a power of two, with the results in bit-reversed order. */
static void transform(double complex *a, int64_t size) {
    if (size == 1)
        return;
    int64_t half = size / 2;
    double angle = -M_PI / (double)half;
    double complex step = size == 2 ? -1 : cos(angle) + I * sin(angle);
    double complex turn = 1;
    for (int64_t k = 0; k < half; k++) {
        double complex difference = a[k] - a[k + half];
        a[k] += a[k + half];
        a[k + half] = difference * turn;
        turn *= step;
    }
    transform(a, half);
    transform(a + half, half);
}

static int64_t reverse_bits(int64_t k, int64_t size) {
    int64_t reversed = 0;
    for (; size > 1; size /= 2, k /= 2)
        reversed = 2 * reversed + k % 2;
    return reversed;
}

static void remove_part_along(const double *direction, double *values, int64_t n) {
    double product = 0, square = 0;
    for (int64_t i = 0; i < n; i++) {
        product += direction[i] * values[i];
        square += direction[i] * direction[i];
    }
    for (int64_t i = 0; square > 0 && i < n; i++)
        values[i] -= product / square * direction[i];
}

/* Makes row `count` of `rows` orthogonal to those before it. */
static void remove_earlier(double *rows, int64_t count, int64_t n) {
    for (int64_t k = 0; k < count; k++)
        remove_part_along(rows + k * n, rows + count * n, n);
}

/* `places` run from 0 to 1. */
static mercer_status measure(mercer_context *context, Arena *arena, const double *places, Matrix y,
                             double gaps, Spectrum *spectrum) {
    int64_t n = y.rows;
    int64_t size = 64;
    while (size < LARGEST_GRID && (double)size < gaps * OVERSAMPLING * CELLS_PER_GAP)
        size *= 2;
    /* Up to one cycle in two gaps. */
    spectrum->count = (int64_t)fmin(gaps * OVERSAMPLING / 2, (double)size / 4) + 2;
    double *rows;
    double complex *grid;
    ALLOCATE(context, arena, spectrum->power, spectrum->count);
    ALLOCATE(context, arena, rows, (TREND_TERMS + 1) * n);
    ALLOCATE(context, arena, grid, size);
    for (int64_t k = 0; k < TREND_TERMS; k++) {
        for (int64_t i = 0; i < n; i++)
            rows[k * n + i] = k ? rows[(k - 1) * n + i] * places[i] : 1;
        remove_earlier(rows, k, n);
    }
    double *residuals = rows + TREND_TERMS * n;
    for (int64_t target = 0; target < min_int64(y.columns, MOST_TARGETS); target++) {
        matrix_copy(matrix_columns(y, target, 1), mercer_matrix_float64(residuals, n, 1));
        remove_earlier(rows, TREND_TERMS, n);
        for (int64_t k = 0; k < size; k++)
            grid[k] = 0;
        for (int64_t i = 0; i < n; i++) {
            double cell = places[i] * (double)size / OVERSAMPLING;
            grid[(int64_t)cell] += (1 - (cell - floor(cell))) * residuals[i];
            grid[(int64_t)cell + 1] += (cell - floor(cell)) * residuals[i];
        }
        transform(grid, size);
        for (int64_t k = 0; k < spectrum->count; k++) {
            double complex sum = grid[reverse_bits(k, size)];
            spectrum->power[k] += creal(sum * conj(sum));
        }
        TRY(progress_report(context, 0));
    }
    return MERCER_OK;
}

/* Whether a period is in range, and differs from those found by over a cycle within the span. */
static bool is_new(const Periods *periods, double span, double cycles) {
    for (int i = 0; i < periods->count; i++)
        if (fabs(span / periods->values[i] - cycles) < 1.5)
            return false;
    return span / cycles >= periods->low && span / cycles <= periods->high;
}

/* Adds the highest new peak of power * frequency^tilt, placed by a parabola through its top. */
static void add_peak(Spectrum spectrum, double span, int tilt, Periods *periods) {
    double best = 0, best_cycles = 0;
    for (int64_t k = OVERSAMPLING; k + 1 < spectrum.count; k++) {
        const double *top = spectrum.power + k;
        double height = *top * (tilt ? (double)k : 1);
        if (height <= best || *top <= top[-1] || *top < top[1])
            continue;
        double shift = (top[1] - top[-1]) / (2 * (2 * *top - top[-1] - top[1]));
        double cycles = ((double)k + shift) / OVERSAMPLING;
        if (is_new(periods, span, cycles)) {
            best = height;
            best_cycles = cycles;
        }
    }
    if (best > 0)
        periods->values[periods->count++] = span / best_cycles;
}

static mercer_status find(mercer_context *context, Arena *arena, Matrix x, Matrix y,
                          Periods *periods) {
    int64_t n = x.rows;
    double *places;
    ALLOCATE(context, arena, places, n);
    matrix_copy(x, mercer_matrix_float64(places, n, 1));
    double first = INFINITY;
    for (int64_t i = 0; i < n; i++)
        first = fmin(first, places[i]);
    double span = column_span(&(KernelData){.x = x}, 0);
    /* Rounded, so that the grid does not depend on the last digits of the data's unit. */
    double gaps = fmin(round(span / median_gap(places, n)), 64 * (double)n);
    if (!isfinite(span) || n <= TREND_TERMS || gaps < TREND_TERMS)
        return MERCER_OK;
    for (int64_t i = 0; i < n; i++)
        places[i] = (matrix_get(x, i, 0) - first) / span;
    Spectrum spectrum;
    TRY(measure(context, arena, places, y, gaps, &spectrum));

    /* A wandering background has most of its power at low frequencies, which the tilt offsets. */
    static const int TILTS[] = {0, 1, 0, 1, 0};
    for (size_t i = 0; i < sizeof TILTS / sizeof *TILTS; i++)
        add_peak(spectrum, span, TILTS[i], periods);
    for (int multiple = 2; multiple <= 3 && periods->count > 0; multiple++) {
        double period = multiple * periods->values[0];
        if (period < span && is_new(periods, span, span / period))
            periods->values[periods->count++] = period;
    }
    return MERCER_OK;
}

mercer_status periodogram_find(mercer_context *context, Matrix x, Matrix y, Periods *periods) {
    periods->count = 0;
    Arena arena = {0};
    return arena_finish(&arena, find(context, &arena, x, y, periods));
}
