/* Kernel ridge with a kernel of finite rank, as ridge regression on its features. Forming K squares
 * their condition number, so that raw columns can leave alpha no digits to predict with. Here the
 * model predicts from the weights w, and holds alpha beside them. */
#ifndef MERCER_MODEL_FINITE_RANK_H
#define MERCER_MODEL_FINITE_RANK_H

#include "model/expansion.h"

/* Whether the model's kernel has few enough features for them to be the first choice; or, as a
 * `rescue` of a poor solve through K, few enough to hold for every row. */
bool finite_rank_suits(const mercer_model *model, const Expansion *expansion, bool rescue);

/* Fills in the expansion, and adds the weights and the solver's report to the model. */
mercer_status finite_rank_fit(mercer_context *context, Arena *arena, mercer_model *model,
                              const mercer_dataset *data, const Expansion *expansion,
                              const mercer_kernel_ridge_options *options);

/* For the ModelKind. These serve a model without weights too. */
mercer_status finite_rank_open(mercer_context *context, mercer_model *model,
                               mercer_scaling scaling);
mercer_status finite_rank_predict(mercer_context *context, const mercer_model *model, Matrix x,
                                  Matrix out);
mercer_status finite_rank_gradient(mercer_context *context, const mercer_model *model, Matrix x,
                                   Matrix out);

#endif
