target_sources(mercer_objects PRIVATE
  basis.c bayes.c hold_out.c predict.c record.c ridge.c units.c weights.c)
