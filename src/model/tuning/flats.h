/* The evidence is flat where a length is very long or an amplitude very small. A climb neither
 * crosses such a flat to its bound nor finds its way back from one. */
#ifndef MERCER_MODEL_TUNING_FLATS_H
#define MERCER_MODEL_TUNING_FLATS_H

#include "model/tuning/search.h"

/* theta, but for a length at most exp(most_elongation) times its natural start. */
double length_shortened(const FreeParameter *item, double theta, double most_elongation);

/* Returns what a small sample left undecided to where a larger one can feel it. */
void summit_revive(const Search *search, Summit *summit);

/* Moves to their bounds the lengths that may as well be there. Only theta and the score stay valid.
 */
mercer_status summit_settle(mercer_context *context, Arena *arena, Search *search, Summit *summit);

#endif
