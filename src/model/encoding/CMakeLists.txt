target_sources(mercer_objects PRIVATE
  apply.c learn.c levels.c state.c)
