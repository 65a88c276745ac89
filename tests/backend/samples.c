#include "samples.h"

enum {
    MARGIN = 35, /* more than two vectors, and odd so that the view is not aligned */
    PROTOTYPES = 5
};

const char *const LAYOUT_NAMES[] = {"row-major", "padded", "column-major", "strided", "reversed"};
const char *const DATA_NAMES[] = {"ordinary", "far",     "clusters",
                                  "twins",    "outlier", "huge outlier"};

void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)max_int64(count, 1), size);
    if (!memory)
        abort();
    return memory;
}

static void erase(Matrix a) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            matrix_set(a, i, j, NAN);
}

Guarded guarded_create(Layout layout, Precision precision, int64_t rows, int64_t columns) {
    const int64_t strides[LAYOUT_COUNT][2] = {[ROW_MAJOR] = {columns, 1},
                                              [PADDED] = {columns + 3, 1},
                                              [COLUMN_MAJOR] = {1, rows + 1},
                                              [STRIDED] = {2 * columns + 1, 2},
                                              [REVERSED] = {-columns - 1, -1}};
    const int64_t *stride = strides[layout];
    int64_t last = llabs((rows - 1) * stride[0] + (columns - 1) * stride[1]);
    int64_t size = MARGIN + last + 1 + MARGIN;
    Matrix buffer = {
        allocate(size, (size_t)precision_size(precision)), 1, size, size, 1, precision};
    erase(buffer);
    void *first = matrix_address(buffer, 0, MARGIN + (layout == REVERSED ? last : 0));
    return (Guarded){{first, rows, columns, stride[0], stride[1], precision}, buffer};
}

bool guards_intact(Guarded guarded) {
    erase(guarded.view);
    for (int64_t i = 0; i < guarded.buffer.columns; i++)
        if (!isnan(matrix_get(guarded.buffer, 0, i)))
            return false;
    return true;
}

static double prototype(int64_t number, int64_t j) {
    return 1 + sin((double)(7 * number + 3 * j + 1));
}

static double twin(Draws *draws, int64_t i, int64_t j) {
    int64_t number = i % PROTOTYPES;
    int64_t level = i / PROTOTYPES;
    double centre = number == 1 ? 0 : prototype(number, j);
    return level % 3 == 0 ? centre : centre + pow(10, -(double)(level % 11)) * draw_normal(draws);
}

static double sample_entry(Draws *draws, Data data, Matrix x, int64_t i, int64_t j) {
    bool single = x.precision == MERCER_FLOAT32;
    double far = single ? 4100 : 1.7e9;
    double ordinary = i == 0 ? prototype(0, j) : 0.5 + draw_normal(draws);
    switch (data) {
    case FAR:
        return far + ordinary;
    case CLUSTERS:
        return i % 2 ? far + ordinary : ordinary;
    case TWINS:
        return twin(draws, i, j);
    case OUTLIER:
        return i == x.rows / 2 ? 1e8 * ordinary : ordinary;
    case HUGE_OUTLIER:
        return i == x.rows / 2 ? (single ? 1e30 : 1e200) * ordinary : ordinary;
    default:
        return ordinary;
    }
}

void sample_fill(Draws *draws, Data data, bool not_negative, Matrix x) {
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            double entry = sample_entry(draws, data, x, i, j);
            matrix_set(x, i, j, not_negative ? fmax(entry, 0) : entry);
        }
    }
}

void sample_thin(Data data, double density, Matrix x) {
    for (int64_t i = 0; i < x.rows; i++) {
        int64_t pattern = data == TWINS ? i % PROTOTYPES : i == 0 ? 0 : i + x.rows;
        Draws draws = draws_from_seed((unsigned short)(pattern * 7919));
        for (int64_t j = 0; j < x.columns; j++) {
            double chance = density * (0.5 + (double)x.columns / (double)(10 * j + 1));
            if (draw_uniform(&draws) >= chance || i == 2)
                matrix_set(x, i, j, 0);
        }
    }
}
