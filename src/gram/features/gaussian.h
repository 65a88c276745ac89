/* A multiple of one Gaussian, as the maps that expand it see it:
 * k(x, z) = amplitude^2 exp(-|u - v|^2 / 2), where u and v are x and z in lengths from a centre. */
#ifndef MERCER_GRAM_FEATURES_GAUSSIAN_H
#define MERCER_GRAM_FEATURES_GAUSSIAN_H

#include "gram/features/method.h"

enum {
    DEFAULT_MOST_FEATURES = 10000
};

/* Where the choice is Mercer's, a map grows until its error is this small. */
static const double GAUSSIAN_GOAL = 1e-8;

typedef struct Gaussian {
    const Leaf *leaf;
    const double *centre; /* for all of the data's columns */
    double amplitude;
} Gaussian;

bool is_gaussian(const Node *root);

Gaussian gaussian_of(const MapSource *source);

/* Writes u for one row of x to the first half of `u`, which has room for twice the leaf's depth. */
void gaussian_whiten(const Gaussian *gaussian, Matrix x, int64_t row, double *u);

/* A distance along the leaf's j-th column, in lengths, if the leaf does not mix columns. */
double gaussian_lengths(const Gaussian *gaussian, int64_t j, double distance);

#endif
