target_sources(mercer_objects PRIVATE kernel_values.c operator.c product.c symmetry.c)
