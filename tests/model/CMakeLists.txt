mercer_test(dataset)
mercer_test(model)
mercer_test(storage)
