mercer_test(dataset)
mercer_test(model)
mercer_test(storage)
mercer_test(kernel_ridge)
