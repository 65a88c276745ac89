target_sources(mercer_objects PRIVATE
  exact.c map.c methods.c monomials.c names.c polynomial_basis.c prior.c rows.c
  fourier.c frequencies.c gaussian.c grid.c nystroem.c taylor.c)
target_sources(mercer_objects PRIVATE eigen.c pca.c)
