target_sources(mercer_objects PRIVATE cg.c cholesky.c columns.c operator.c regularised.c spectral.c)
