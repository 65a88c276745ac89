target_sources(mercer_objects PRIVATE arena.c context.c matrix.c number.c)
