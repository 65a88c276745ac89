target_sources(mercer_objects PRIVATE evidence.c gradients.c information.c kernel_values.c operator.c product.c symmetry.c)
add_subdirectory(features)
target_sources(mercer_objects PRIVATE check.c principal.c repair.c search.c verdict.c witness.c)
