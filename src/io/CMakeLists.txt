target_sources(mercer_objects PRIVATE model_read.c model_write.c output.c replacement.c)
target_sources(mercer_objects PRIVATE
  buffer.c bulk.c cell.c date.c csv_write.c npy.c record.c sample.c source.c
  table.c table_layout.c table_names.c table_read.c)
target_sources(mercer_objects PRIVATE digits.c table_classes.c table_levels.c)
target_sources(mercer_objects PRIVATE
  libsvm_data.c libsvm_model.c libsvm_model_read.c libsvm_model_write.c libsvm_ranges.c
  libsvm_scale.c printer.c table_libsvm.c)
