# NCCL, and calibrating to its measurements. Each test runs the command.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_test(nccl
  SOURCES calibrate_test.cpp mechanisms_test.cpp payload_test.cpp settings_test.cpp wire_test.cpp
          ../run_hcasim.cpp
  USES fmt::fmt hcasim::capture nlohmann_json::nlohmann_json)
add_dependencies(nccl_test hcasim)
target_compile_definitions(nccl_test PRIVATE HCASIM_PROGRAM="$<TARGET_FILE:hcasim>")
