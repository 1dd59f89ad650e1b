# Sizing an adapter: its datapath and SRAM, the loads that stress it, and the search.
if(NOT HCASIM_TESTS)
  return()
endif()

hcasim_command_test(sizing
  SOURCES adapter_test.cpp functions_test.cpp load_test.cpp ports_test.cpp search_test.cpp)
target_compile_definitions(sizing_test PRIVATE HCASIM_RTL=$<BOOL:${HCASIM_RTL}>)

add_test(NAME Silicon.MessageRatesAreWithinFifteenPercent
  COMMAND "${HCASIM_PYTHON}" "${PROJECT_SOURCE_DIR}/scripts/validate-rates" --most-qps 512
          --limit 0.15 --hcasim $<TARGET_FILE:hcasim>)
set_tests_properties(Silicon.MessageRatesAreWithinFifteenPercent PROPERTIES SKIP_RETURN_CODE 77)
