target_sources(mercer_objects PRIVATE
  build.c dataset.c error_bars.c expansion.c kernel_ridge.c model.c repeats.c rows.c scores.c storage.c)
target_sources(mercer_objects PRIVATE features.c)
target_sources(mercer_objects PRIVATE
  tuning.c tuning_block.c tuning_rows.c tuning_search.c tuning_starts.c)
