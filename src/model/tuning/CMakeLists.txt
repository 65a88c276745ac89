target_sources(mercer_objects PRIVATE
  block.c flats.c literal.c rows.c search.c starts.c tuning.c)
