target_sources(mercer_objects PRIVATE
  auto.c auto_columns.c auto_identifiers.c auto_rows.c auto_search.c auto_shapes.c
  auto_targets.c auto_validation.c build.c class_labels.c classes.c cross_validation.c dataset.c encoding_apply.c
  encoding_learn.c encoding_state.c error_bars.c expansion.c features.c finite_rank.c folds.c gp.c
  gp_components.c gp_gaps.c gp_gradient.c gp_hold_out.c gp_posterior.c gp_refined.c gp_rows.c
  gp_sample.c gp_solve.c gp_spread.c gp_state.c gp_textbook.c gp_update.c gp_weights.c
  gp_weights_fit.c input.c kernel_ridge.c levels.c libsvm_export.c libsvm_import.c libsvm_table.c
  libsvm_train.c libsvm_validate.c model.c repair.c repeats.c ridge_balance.c ridge_hold_out.c ridge_primal.c
  ridge_report.c ridge_samples.c ridge_search.c ridge_trials.c ridge_tuning.c rows.c scores.c
  storage.c svm.c svm_folds.c svm_lengths.c svm_machine.c svm_predict.c svm_probability.c
  svm_search.c tuning.c tuning_block.c tuning_flats.c tuning_literal.c tuning_rows.c
  tuning_search.c tuning_starts.c)
add_subdirectory(linear)
