mercer_test(kernel_values)
mercer_test(evidence)
mercer_test(spectra)
