target_sources(mercer_objects PRIVATE model_read.c model_write.c output.c replacement.c)
