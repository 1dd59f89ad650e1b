# From a model, or a graph that describes one, to the choice of a fabric.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_command_test(train
  SOURCES choice_test.cpp graphs_test.cpp train_test.cpp)

add_test(NAME Silicon.TheFittedTrainingStepsAreWithinFivePercent
  COMMAND "${HCASIM_PYTHON}" "${PROJECT_SOURCE_DIR}/scripts/validate-training" --only "22b|175b"
          --limit 0.05 --hcasim $<TARGET_FILE:hcasim>)
