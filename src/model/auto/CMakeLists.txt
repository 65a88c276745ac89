target_sources(mercer_objects PRIVATE
  auto.c columns.c identifiers.c rows.c search.c shapes.c targets.c validation.c)
