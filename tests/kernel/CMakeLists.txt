mercer_test(lower)
mercer_test(mutations)
mercer_test(resolve)
mercer_test(syntax)
