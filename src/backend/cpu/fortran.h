/* Calling BLAS and LAPACK through their Fortran interface, which every implementation has. A
 * routine is declared with one signature for both precisions, ending in the lengths of its flags.
 */
#ifndef MERCER_BACKEND_CPU_FORTRAN_H
#define MERCER_BACKEND_CPU_FORTRAN_H

#include "base/matrix.h"

#ifndef MERCER_BLAS_PREFIX
#define MERCER_BLAS_PREFIX
#endif
#define JOIN_NOW(prefix, name) prefix##name
#define JOIN(prefix, name) JOIN_NOW(prefix, name)
#define BLAS(name) JOIN(MERCER_BLAS_PREFIX, name)

typedef const char *Flag;
typedef const int *Size;

#define ROUTINE(name, matrix)                                                                      \
    ((matrix).precision == MERCER_FLOAT32 ? BLAS(s##name##_) : BLAS(d##name##_))
#define SIZE(value) (&(int){(int)(value)})
#define SCALAR(value, matrix)                                                                      \
    ((matrix).precision == MERCER_FLOAT32 ? (void *)&(float){(float)(value)}                       \
                                          : (void *)&(double){value})

/* Fortran sees a matrix that is not like this as its transpose. */
static inline bool by_columns(Matrix a) {
    return (a.row_stride == 1 || a.rows == 1) && (a.column_stride >= a.rows || a.columns == 1);
}

static inline int64_t leading_size(Matrix a) {
    if (by_columns(a))
        return max_int64(1, a.columns == 1 ? a.rows : a.column_stride);
    return a.rows == 1 ? a.columns : a.row_stride;
}

static inline Flag transposition(Matrix a) {
    return by_columns(a) ? "N" : "T";
}

static inline Flag triangle(Matrix a, bool lower) {
    return by_columns(a) == lower ? "L" : "U";
}

#endif
