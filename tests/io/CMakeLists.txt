mercer_test(model_file)
mercer_test(output)
