hcasim_library(training
  SOURCES blocks.cpp kernels.cpp memory.cpp model.cpp model_file.cpp pipeline.cpp plan.cpp
          presets.cpp stage.cpp step.cpp
  USES hcasim::traces
  PRIVATE fmt::fmt hcasim::json_input)
