target_sources(mercer_objects PRIVATE
  balance.c hold_out.c kernel_ridge.c primal.c report.c samples.c search.c trials.c tuning.c)
