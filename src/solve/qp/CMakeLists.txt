target_sources(mercer_objects PRIVATE
  choice.c newton.c qp.c)
