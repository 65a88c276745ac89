target_sources(mercer_objects PRIVATE
  ascent.c cg.c cholesky.c cholesky_update.c columns.c holdout.c inverse.c krylov.c lattice.c
  likelihood.c operator.c pivoted.c regularised.c resolvent.c spectral.c)
add_subdirectory(least_squares)
add_subdirectory(qp)
