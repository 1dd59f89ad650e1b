# Inputs as their producers write them. Each test runs the command, as a user would.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_command_test(inputs
  SOURCES archives_test.cpp calls_test.cpp flows_test.cpp gpu_test.cpp tables_test.cpp
          topologies_test.cpp)
