mercer_test(model_file)
mercer_test(output)
mercer_test(table)
mercer_test(table_numbers)
