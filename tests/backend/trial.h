/* One kernel on one sample: every public call, held to the reference. */
#ifndef MERCER_TESTS_BACKEND_TRIAL_H
#define MERCER_TESTS_BACKEND_TRIAL_H

#include "reference.h"
#include "samples.h"

typedef struct Trial {
    const Reference *reference;
    int64_t rows, columns;
    int64_t other_rows; /* of y, or 0 for K(x, x) */
    Data data;
    double width; /* the kernel's length, relative to the usual distance between points */
    double gap;   /* added to every entry of y */
    Precision input, output;
    Layout input_layout, output_layout;
    int threads;
    double density;          /* if not 0, about this share of the entries is kept, amid zeros */
    bool x_as_csr, y_as_csr; /* how the rows are passed */
} Trial;

typedef struct Tally {
    int passed, failed;
} Tally;

/* Prints a line for each failure. The data depends on nothing but the trial. */
void trial_run(Trial trial, Tally *tally);

#endif
