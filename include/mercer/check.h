/* Mercer's condition: a symmetric k is a kernel exactly when all its Gram matrices are positive
 * semi-definite. A vector c with c' K c < 0 is a witness that it is not. */
#ifndef MERCER_CHECK_H
#define MERCER_CHECK_H

#include <mercer/kernel.h>
#include <mercer/options.h>

typedef enum mercer_verdict {
    MERCER_VALID,
    MERCER_VALID_WITHIN_ROUNDING, /* negative somewhere, but by no more than its rounding explains
                                   */
    MERCER_NOT_A_KERNEL
} mercer_verdict;

/* Numbers are NaN by default. The rounding of float64 is always allowed for, and that of float32 if
 * it could have made every entry. */
typedef struct mercer_check_options {
    size_t size;      /* set by the initialiser, so that later releases can add fields */
    double rounding;  /* the most that an entry may be off by: 0.0005 for three decimals */
    double digits;    /* the significant digits that entries were rounded to */
    double columns;   /* of the points in a search. Default: several numbers of them */
    bool eigenvalues; /* also find the least and greatest, which takes several times as long */
    bool from_file;   /* have the summary say "the file's rounding"; not in the option table */
} mercer_check_options;

/* The library allocates this, and later releases may add fields. */
typedef struct mercer_check {
    mercer_verdict verdict;
    bool proven;         /* false if only a sample passed, which proves nothing about a kernel */
    const char *summary; /* the verdict and its grounds, in a sentence */
    const char *kernel;  /* the kernel that was evaluated, with its scales filled in, or NULL */
    int64_t rows;        /* of the matrix K that was judged; 0 if there was none */

    int64_t row, column;   /* an entry that differs from its mirror image, or -1 */
    mercer_matrix witness; /* c (rows x 1) of length 1, or no rows if there is none */
    double value;          /* c' K c, or NaN */
    double tolerance;      /* the most of that which rounding can explain, or NaN */
    mercer_matrix points;  /* those on which a search found K, or no rows */

    double min_eigenvalue, max_eigenvalue; /* of a symmetric K, if asked for; otherwise NaN */
} mercer_check;

/* Sets the defaults: mercer_check_options_init(&options, sizeof options). */
MERCER_API void mercer_check_options_init(mercer_check_options *options, size_t size);

MERCER_API const mercer_option *mercer_check_option_table(void);

/* These succeed whatever the verdict. NULL options stand for the defaults, and the caller destroys
 * *check. */

/* Judges an n x n matrix by a Cholesky factorisation: n^3/3 flops and 4n^2 bytes, and up to a few
 * times the flops if it has been rounded. */
MERCER_API mercer_status mercer_check_matrix(mercer_context *context, const mercer_matrix *k,
                                             const mercer_check_options *options,
                                             mercer_check **check);

/* Judges a kernel. One that is valid by construction is evaluated only for its eigenvalues. Any
 * other is evaluated on the rows of x (n x d), in both orders, which takes 12n^2 bytes. If x is
 * NULL, a counter-example is sought among random points that follow the context's seed. */
MERCER_API mercer_status mercer_check_kernel(mercer_context *context, const mercer_kernel *kernel,
                                             const mercer_matrix *x,
                                             const mercer_check_options *options,
                                             mercer_check **check);

MERCER_API void mercer_check_destroy(mercer_check *check);

#endif
