mercer_test(kernel_values)
mercer_test(evidence)
