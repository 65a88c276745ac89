/* Kernel ridge tunes no amplitudes, so in a sum a slope on large numbers can drown the rest. */
#ifndef MERCER_MODEL_KERNEL_RIDGE_BALANCE_H
#define MERCER_MODEL_KERNEL_RIDGE_BALANCE_H

#include "model/kernel_ridge/tuning.h"

/* expansion_add_points, but where a summand would be lost it centres or standardises the columns
 * if it may, which can change the options' scale. Either way the model gets a note. */
mercer_status ridge_add_points(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                               mercer_model *model, KernelData *seen);

#endif
