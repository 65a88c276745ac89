mercer_test(ascent)
mercer_test(cholesky)
mercer_test(regularised)
mercer_test(qp)
