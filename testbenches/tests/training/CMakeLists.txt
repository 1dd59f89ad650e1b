# From a model, or a graph that describes one, to the choice of a fabric.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_test(train
  SOURCES choice_test.cpp graphs_test.cpp train_test.cpp ../run_hcasim.cpp
  USES fmt::fmt hcasim::base nlohmann_json::nlohmann_json)
add_dependencies(train_test hcasim)
target_compile_definitions(train_test PRIVATE HCASIM_PROGRAM="$<TARGET_FILE:hcasim>")

add_test(NAME Silicon.TheFittedTrainingStepsAreWithinFivePercent
  COMMAND "${HCASIM_PYTHON}" "${PROJECT_SOURCE_DIR}/scripts/validate-training" --only "22b|175b"
          --limit 0.05 --hcasim $<TARGET_FILE:hcasim>)
