/* The features of a table's rows, which are computed a chunk at a time and never all held. */
#ifndef MERCER_SOLVE_LEAST_SQUARES_DESIGN_H
#define MERCER_SOLVE_LEAST_SQUARES_DESIGN_H

#include "backend/host.h"

typedef struct Design {
    Matrix x;
    int64_t width; /* the number of features */

    /* Writes the features of some rows of x, all finite. If NULL, they are x's own columns. */
    mercer_status (*map)(mercer_context *context, const void *self, Matrix x, Matrix out);
    const void *self;
} Design;

static inline Design design_of_columns(Matrix x) {
    return (Design){.x = x, .width = x.columns};
}

/* Whether the features are wide sparse rows, which should not be expanded. */
bool design_is_sparse(const Design *design);

/* Is given the chunk that starts at row `first`. */
typedef mercer_status ChunkVisitor(mercer_context *context, const Rows *chunk, int64_t first,
                                   void *user);

/* One pass, as a stage of progress. `whole` describes all rows, but for x, which is the design. */
mercer_status design_pass(mercer_context *context, const char *stage, const Design *design,
                          Rows whole, ChunkVisitor *visit, void *user);

/* out = [1, features - centre] m */
mercer_status design_multiply(mercer_context *context, const Design *design, const double *centre,
                              Matrix m, Matrix out);

/* The means and deviations of the features in a few rows that have weight. The mean of a constant
 * is exact. */
mercer_status design_sample(mercer_context *context, Arena *arena, const Design *design,
                            const double *weights, double **means, double **deviations);

/* The failure for sums over the rows that are not finite. */
mercer_status design_explain_overflow(mercer_context *context, const Design *design);

#endif
