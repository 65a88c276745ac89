target_sources(mercer_objects PRIVATE
  export.c import.c table.c train.c validate.c)
