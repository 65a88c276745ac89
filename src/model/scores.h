/* Comparing predictions with targets. */
#ifndef MERCER_MODEL_SCORES_H
#define MERCER_MODEL_SCORES_H

#include "model/model.h"

/* The variances have no data if the model has no error bars. */
mercer_status predict_for_scores(mercer_context *context, Arena *arena, const mercer_model *model,
                                 Matrix x, Spread *spread);

/* Sets rmse, mae and r2, overwriting the predictions. `weights` may be NULL. */
mercer_status scores_of_means(mercer_context *context, Matrix y, const double *weights,
                              Matrix predictions, mercer_scores *scores);

/* Sets the accuracy, and all else to NaN. */
void scores_of_labels(Matrix y, const double *weights, Matrix predictions, mercer_scores *scores);

/* Sets nll and coverage95. A row's weight divides the variance of its noise. */
void scores_of_spread(const Spread *spread, double freedom, Matrix y, const double *weights,
                      mercer_scores *scores);

#endif
