/* Bochner's theorem: a stationary kernel is k(x, x) times the mean of cos(w . (x - z)), over a
 * distribution of frequencies w. */
#ifndef MERCER_GRAM_FEATURES_FREQUENCIES_H
#define MERCER_GRAM_FEATURES_FREQUENCIES_H

#include "gram/features/method.h"

/* Whether frequencies can be drawn for every term. */
bool has_spectrum(const Node *root);

/* k(x, x), for a resolved kernel that has a spectrum. */
double stationary_variance(const Node *node);

/* Draws the columns of `frequencies` (d x m) and the m offsets. Waves come in pairs a quarter turn
 * apart, a cosine and a sine, which makes k(x, x) exact and the error the same everywhere. */
mercer_status draw_waves(mercer_context *context, Arena *arena, const Node *root,
                         Matrix frequencies, double *offsets);

#endif
