# --fast, against the same runs with every packet.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_command_test(fast
  SOURCES flows_test.cpp reuse_test.cpp)

add_test(NAME Fast.FortyRandomCasesAgreeWithTheFullRun
  COMMAND "${HCASIM_PYTHON}" "${PROJECT_SOURCE_DIR}/scripts/fast-check" --cases 40
          --hcasim $<TARGET_FILE:hcasim>)
