target_sources(mercer_objects PRIVATE
  amplitudes.c binding.c bounds.c catalog.c columns.c coordinates.c covariance.c free.c gradient.c kernel.c
  lower.c names.c parse.c parse_parameter.c parse_term.c periodogram.c print.c resolve.c scanner.c
  start.c tree.c)
