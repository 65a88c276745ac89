target_sources(mercer_objects PRIVATE
  ascent.c cg.c cholesky.c cholesky_update.c columns.c holdout.c inverse.c krylov.c lattice.c
  likelihood.c operator.c pivoted.c qp.c qp_choice.c qp_newton.c regularised.c resolvent.c
  spectral.c)
add_subdirectory(least_squares)
