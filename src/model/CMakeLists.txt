target_sources(mercer_objects PRIVATE
  build.c class_labels.c classes.c cross_validation.c dataset.c error_bars.c expansion.c
  features.c finite_rank.c folds.c input.c model.c repair.c repeats.c rows.c scores.c storage.c)
add_subdirectory(auto)
add_subdirectory(encoding)
add_subdirectory(gp)
add_subdirectory(kernel_ridge)
add_subdirectory(libsvm)
add_subdirectory(linear)
add_subdirectory(svm)
add_subdirectory(tuning)
