target_sources(mercer_objects PRIVATE
  arena.c context.c copies.c groups.c matrix.c memory.c number.c options.c random.c selection.c sparse.c
  state.c state_rows.c student.c tasks.c variance.c words.c)
