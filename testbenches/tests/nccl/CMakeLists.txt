# NCCL, and calibrating to its measurements. Each test runs the command.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_command_test(nccl
  SOURCES calibrate_test.cpp mechanisms_test.cpp payload_test.cpp settings_test.cpp wire_test.cpp
  USES hcasim::capture)
