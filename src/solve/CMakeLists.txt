target_sources(mercer_objects PRIVATE ascent.c cg.c cholesky.c cholesky_update.c columns.c inverse.c likelihood.c operator.c regularised.c spectral.c)
target_sources(mercer_objects PRIVATE krylov.c)
