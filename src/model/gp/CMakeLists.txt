target_sources(mercer_objects PRIVATE
  components.c gaps.c gp.c gradient.c hold_out.c posterior.c refined.c rows.c sample.c solve.c
  spread.c state.c textbook.c update.c weights.c weights_fit.c)
