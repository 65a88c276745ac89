mercer_test(kernel_values)
