# --fast, against the same runs with every packet.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_test(fast
  SOURCES flows_test.cpp reuse_test.cpp ../run_hcasim.cpp
  USES fmt::fmt hcasim::base nlohmann_json::nlohmann_json)
add_dependencies(fast_test hcasim)
target_compile_definitions(fast_test PRIVATE HCASIM_PROGRAM="$<TARGET_FILE:hcasim>")

add_test(NAME Fast.FortyRandomCasesAgreeWithTheFullRun
  COMMAND "${HCASIM_PYTHON}" "${PROJECT_SOURCE_DIR}/scripts/fast-check" --cases 40
          --hcasim $<TARGET_FILE:hcasim>)
