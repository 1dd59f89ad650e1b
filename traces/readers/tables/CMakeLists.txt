hcasim_library(table_readers
  SOURCES aicb.cpp formats.cpp layer_table.cpp training_step.cpp
  USES hcasim::trace_reading
  PRIVATE fmt::fmt hcasim::training)
