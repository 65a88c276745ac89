target_sources(mercer_objects PRIVATE
  design.c dual.c factor.c iterative.c nonnegative.c path.c primal.c problem.c refine.c small.c
  summary.c variances.c)
