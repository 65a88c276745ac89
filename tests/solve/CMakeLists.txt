mercer_test(cholesky)
mercer_test(regularised)
