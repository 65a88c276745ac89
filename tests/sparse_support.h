/* Sparse test data. */
#ifndef MERCER_TESTS_SPARSE_SUPPORT_H
#define MERCER_TESTS_SPARSE_SUPPORT_H

#include "base/sparse.h"
#include "support.h"

/* Dense, with about this share of standard normal draws amid zeros. */
static inline Matrix mostly_zeros(Fixture *f, int64_t rows, int64_t columns, double density) {
    Matrix a = random_matrix(f, MERCER_FLOAT64, rows, columns);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            if (draw_uniform(&f->draws) >= density)
                matrix_set(a, i, j, 0);
    return a;
}

/* The same entries as sparse rows, with column j moved to j * spacing. */
static inline Matrix as_sparse(Fixture *f, Matrix a, int64_t spacing) {
    SparseBuilder builder;
    assert_ok(f, sparse_begin(f->context, &f->arena, a.rows, a.columns * spacing,
                              a.rows * a.columns, &builder));
    for (int64_t i = 0; i < a.rows; i++) {
        FOR_NONZEROS (a, i, entry)
            sparse_append(&builder, entry.column * spacing, entry.value);
        sparse_end_row(&builder);
    }
    return builder.matrix;
}

#endif
