target_sources(mercer_objects PRIVATE
  folds.c lengths.c machine.c predict.c probability.c search.c svm.c)
