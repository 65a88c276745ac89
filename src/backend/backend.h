/* A back end is a device: its memory, its tile engine and its dense algebra.
 *
 * Everything of size n^2, and the prepared points, live in the back end's memory. The layers above
 * hold such a "device" matrix as an ordinary view and may take blocks of it, but only the back end
 * touches its entries. Vectors of size n stay on the host: moving them costs nothing beside the
 * n^2 work of any operation. All operations have finished when they return. */
#ifndef MERCER_BACKEND_BACKEND_H
#define MERCER_BACKEND_BACKEND_H

#include "kernel/program.h"

enum {
    BLOCK_ALIGNMENT = 32, /* a stored block of K starts at multiples of this row and column */
    MAX_FUSED_COLUMNS = 64,
    LEAF_CONSTANTS = 3,
    MAX_WORKING_SET = 1024
};

/* Rows of data, embedded and packed for one program in one precision. Immutable. */
typedef struct Points Points;

/* The derivatives of a sum over kernel values, on the host. */
typedef struct Contraction {
    double *factors;   /* with respect to each instruction's factor */
    double *constants; /* to each leaf's a, b and the log of a factor on all its coordinates */
    Matrix
        *slopes; /* to the coordinates of x's points, for each leaf; without data if not wanted */
} Contraction;

/* Some variables of the problem in solve/qp/qp.h, on the host. */
typedef struct WorkingSet {
    double *beta;
    const double *lower, *upper, *gradient;
    const uint8_t *groups;  /* or NULL */
    double gap, middles[2]; /* at the start: the gap, and where it lies in each group */
    double tolerance;
    int64_t max_steps;

    int64_t steps;
    bool solved;
} WorkingSet;

/* Dense algebra on device matrices of one precision, each with a stride of 1 along its rows or its
 * columns. */
typedef struct DenseOperations {
    /* c = alpha a b + beta c. With beta = 0, c is not read. */
    mercer_status (*multiply)(mercer_context *context, double alpha, Matrix a, Matrix b,
                              double beta, Matrix c);

    /* c -= a a1', where a1 is the first c.columns rows of a. Leaves c alone above its diagonal. */
    mercer_status (*subtract_outer)(mercer_context *context, Matrix a, Matrix c);

    /* Overwrites the lower triangle of a with its Cholesky factor, if it is positive definite. */
    mercer_status (*factor)(mercer_context *context, Matrix a, bool *definite);

    /* The same for a semi-definite float64 a, with its rows and columns taken in the host's
     * `order`: that of the largest pivot left, for as long as this exceeds the tolerance. */
    mercer_status (*factor_pivoted)(mercer_context *context, Matrix a, double tolerance,
                                    int64_t *order, int64_t *rank);

    /* b = inverse(t) b, for the lower or upper triangle of t. */
    mercer_status (*solve_triangular)(mercer_context *context, Matrix t, bool lower, Matrix b);

    /* a_ij *= row_scales_i column_scales_j, from host arrays. The second may be NULL. */
    mercer_status (*scale)(mercer_context *context, Matrix a, const double *row_scales,
                           const double *column_scales);

    /* a_ii += amounts_i, from a host array. */
    mercer_status (*shift)(mercer_context *context, Matrix a, const double *amounts);

    /* The sum of squares of each column of a float64 a, to a host array. */
    mercer_status (*column_squares)(mercer_context *context, Matrix a, double *sums);

    /* Overwrites the rows of a symmetric, row-major, float64 a with its eigenvectors, and writes
     * the eigenvalues to the host in rising order. Reads the upper triangle, and takes twice a's
     * memory besides. */
    mercer_status (*diagonalise)(mercer_context *context, Matrix a, double *eigenvalues);

    /* The same without the vectors, or the memory. Spoils a. */
    mercer_status (*eigenvalues)(mercer_context *context, Matrix a, double *eigenvalues);
} DenseOperations;

typedef struct Backend {
    /* A row-major device matrix with undefined entries. */
    mercer_status (*allocate)(mercer_context *context, Arena *arena, Precision precision,
                              int64_t rows, int64_t columns, Matrix *matrix);

    /* A device matrix in which to compute a result that `copy` then delivers to `host`. Where the
     * device can write to the host's memory, it is `host` itself. */
    mercer_status (*stage)(mercer_context *context, Arena *arena, Matrix host, Matrix *device);

    /* From and to host or device, converting layout and precision. Free if they are the same. */
    mercer_status (*copy)(mercer_context *context, Matrix source, Matrix destination);

    /* Prepares the host's rows x, to be paired with themselves or, if not NULL, with `partner`.
     * The program must outlive the points; so must x, if the kernel is precomputed. */
    mercer_status (*prepare)(mercer_context *context, Arena *arena, const Program *program,
                             Matrix x, Precision precision, const Points *partner,
                             const Points **points);

    /* Some of the points, in any order and with repeats. They pair as the originals do, and with
     * each other. The originals' arena must outlive them. */
    mercer_status (*select)(mercer_context *context, Arena *arena, const Points *points,
                            const int64_t *indices, int64_t count, const Points **chosen);

    /* Improves a working set's beta by pair steps, until its gap is within the tolerance. k is its
     * block of K, on the device, with rows padded by finite numbers to BLOCK_ALIGNMENT. */
    mercer_status (*descend)(mercer_context *context, Matrix k, WorkingSet *set);

    /* The sinks. x is y, or was prepared with y as its partner, or the reverse unless K is
     * precomputed. If x is y, they use the symmetry. They report progress, and fail with
     * MERCER_NUMERICAL_ERROR on a value that is not finite. */

    /* The device's `out` = the block of K(x, y) that starts at (row, column). */
    mercer_status (*store)(mercer_context *context, const Points *x, const Points *y, int64_t row,
                           int64_t column, Matrix out);

    /* The host's `out` = K(x, y) v, for a host's v of at most MAX_FUSED_COLUMNS columns. */
    mercer_status (*multiply)(mercer_context *context, const Points *x, const Points *y, Matrix v,
                              Matrix out);

    /* The host's column `out` = the diagonal of K(x, x). */
    mercer_status (*diagonal)(mercer_context *context, const Points *x, Matrix out);

    /* Differentiates sum_ij W_ij K_ij, for float64 points. W is on the device, with contiguous
     * rows, in panels of consecutive columns. If x is y, W is symmetric, each panel runs from the
     * diagonal down, and both points of a pair move. */
    mercer_status (*contract)(mercer_context *context, const Points *x, const Points *y,
                              const Matrix *panels, int64_t panel_count, const Contraction *out);

    const DenseOperations *dense;
} Backend;

/* The back end of the context's device. */
const Backend *backend_of(const mercer_context *context);

/* A contiguous row-major device matrix with the host matrix's entries. It may be that matrix. */
mercer_status backend_import(mercer_context *context, Arena *arena, const Backend *backend,
                             Matrix host, Precision precision, Matrix *device);

/* c = alpha a b + beta c, for float64 host matrices that are laid out as DenseOperations needs. Any
 * of them may be empty. */
mercer_status host_multiply(mercer_context *context, double alpha, Matrix a, Matrix b, double beta,
                            Matrix c);

#endif
