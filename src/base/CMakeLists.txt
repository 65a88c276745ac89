target_sources(mercer_objects PRIVATE
  arena.c context.c groups.c matrix.c memory.c number.c options.c random.c selection.c state.c
  student.c tasks.c)
