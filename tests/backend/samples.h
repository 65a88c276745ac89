/* Test data of awkward kinds, in awkward layouts. */
#ifndef MERCER_TESTS_BACKEND_SAMPLES_H
#define MERCER_TESTS_BACKEND_SAMPLES_H

#include "draws.h"

typedef enum Layout {
    ROW_MAJOR,
    PADDED,
    COLUMN_MAJOR,
    STRIDED,
    REVERSED,
    LAYOUT_COUNT
} Layout;

typedef enum Data {
    ORDINARY,
    FAR,      /* from the origin */
    CLUSTERS, /* two, far apart */
    TWINS,    /* equal rows, zero rows, and near-duplicates at every distance */
    OUTLIER,
    HUGE_OUTLIER, /* its square overflows */
    DATA_COUNT
} Data;

extern const char *const LAYOUT_NAMES[LAYOUT_COUNT];
extern const char *const DATA_NAMES[DATA_COUNT];

/* A matrix amid NaNs, which spoil a result that reads them and show where one was written. */
typedef struct Guarded {
    Matrix view;
    Matrix buffer; /* one row; the owner frees its data */
} Guarded;

Guarded guarded_create(Layout layout, Precision precision, int64_t rows, int64_t columns);

/* Whether only the view was written to. Erases the view. */
bool guards_intact(Guarded guarded);

/* Zeroed memory. Ends the program if there is none. */
void *allocate(int64_t count, size_t size);

/* Samples of one kind share their first row, so that K(x, y) always has an entry of full size. */
void sample_fill(Draws *draws, Data data, bool not_negative, Matrix x);

/* Zeroes all but about `density` of the entries: hardly any in the first columns, and most in the
 * last. Twins lose the same ones, and row 2 loses all. */
void sample_thin(Data data, double density, Matrix x);

#endif
