# Answers under the defaults, each against a value worked out by hand. Each test runs the command.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_command_test(answers
  SOURCES adapter_test.cpp clusters_test.cpp resources_test.cpp)
