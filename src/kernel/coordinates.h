/* The part of a leaf that is computed once per point. */
#ifndef MERCER_KERNEL_COORDINATES_H
#define MERCER_KERNEL_COORDINATES_H

#include "kernel/program.h"

/* Writes the leaf's embedding of one row of x: `depth` numbers. */
void leaf_embed(const Leaf *leaf, Matrix x, int64_t row, double *embedded);

/* EMBED_UNIT, on a point or on its non-zeros. */
void normalise_point(double *point, int64_t depth);

/* Writes the leaf's transform of an embedded point. */
void leaf_transform(const Leaf *leaf, const double *embedded, double *coordinates);

/* Finds a point amid the embedded rows of x that outliers do not move. */
mercer_status leaf_find_centre(mercer_context *context, const Leaf *leaf, Matrix x, double *centre);

/* Whether the statistic depends only on the difference of two points. */
static inline bool leaf_is_distance(const Leaf *leaf) {
    return leaf->statistic == STATISTIC_SQUARED || leaf->statistic == STATISTIC_L1;
}

/* Refuses finite rows that a leaf is not defined on. Messages call them `name`. */
mercer_status program_check_domain(mercer_context *context, const Program *program,
                                   const char *name, Matrix x);

/* How many dense coordinates take as long as a sparse point with these non-zeros. */
static inline double sparse_depth(double nonzeros) {
    return 16 + 2.5 * nonzeros;
}

/* The rough cost of one kernel value in floating-point operations: of a leaf's, on points that take
 * as long as `depth` coordinates, and of a program's, on rows like those of x. */
double leaf_cost(const Leaf *leaf, double depth);
double program_cost(const Program *program, Matrix x);

#endif
