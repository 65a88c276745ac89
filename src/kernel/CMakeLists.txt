target_sources(mercer_objects PRIVATE
  catalog.c coordinates.c covariance.c gradient.c kernel.c lower.c names.c parse.c parse_parameter.c
  parse_term.c print.c resolve.c scanner.c start.c tree.c)
