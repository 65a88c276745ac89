add_executable(mercer_cli
  arguments.c columns.c commands.c files.c help.c job.c main.c match.c models.c report.c terminal.c
  cv.c fit.c gram.c predict.c score.c show.c weights.c)
target_sources(mercer_cli PRIVATE classes.c machines.c results.c sample.c)
target_sources(mercer_cli PRIVATE check.c matrices.c repair.c)
target_sources(mercer_cli PRIVATE features.c)
target_sources(mercer_cli PRIVATE export.c indices.c svm_flags.c svm_scale.c svm_tools.c)
target_link_libraries(mercer_cli PRIVATE mercer PkgConfig::JANSSON m)
set_target_properties(mercer_cli PROPERTIES
  OUTPUT_NAME mercer RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
