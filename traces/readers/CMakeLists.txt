# What the readers share.
hcasim_library(trace_reading
  SOURCES common/format.cpp common/labelled_program.cpp common/loops.cpp common/reading.cpp
  USES hcasim::traces
  PRIVATE fmt::fmt)

add_subdirectory(calls)
add_subdirectory(flows)
add_subdirectory(gpu)
add_subdirectory(tables)

hcasim_library(trace_readers SOURCES finding.cpp native.cpp trace.cpp
  USES hcasim::traces
  PRIVATE fmt::fmt hcasim::call_readers hcasim::flow_readers hcasim::gpu_readers
          hcasim::table_readers)
