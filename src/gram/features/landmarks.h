/* Maps of the form psi(x) = k(x, landmarks) normalization, for landmarks among the training rows.
 */
#ifndef MERCER_GRAM_FEATURES_LANDMARKS_H
#define MERCER_GRAM_FEATURES_LANDMARKS_H

#include "base/selection.h"
#include "gram/features/method.h"

/* Adds the chosen rows of x to the state, and gives them as the kernel pairs them with themselves.
 * The caller adds the square "normalization". */
mercer_status landmarks_save(mercer_context *context, Arena *arena, const MapSource *source,
                             Matrix x, Selection rows, Matrix *landmarks);

mercer_status landmarks_open(mercer_context *context, const MapSource *source, FeatureMap *map);

#endif
