hcasim_library(kernel PER_PACKET SOURCES kernel.cpp queue_tap.cpp stage.cpp
  USES hcasim::base hcasim_systemc PRIVATE fmt::fmt)
hcasim_library(tlm_checker SOURCES base_protocol_checker.cpp payload_rules.cpp
  USES hcasim_systemc PRIVATE fmt::fmt)

if(HCASIM_TESTS)
  add_library(hcasim_systemc_test_main OBJECT tests/systemc_main.cpp)
  hcasim_configure(hcasim_systemc_test_main)
  target_link_libraries(hcasim_systemc_test_main PUBLIC hcasim::kernel GTest::gtest)
endif()

hcasim_test(kernel SYSTEMC SOURCES tests/kernel_test.cpp USES hcasim::kernel)
hcasim_test(tlm_checker SYSTEMC SOURCES tests/base_protocol_checker_test.cpp
  USES hcasim::tlm_checker)
if(HCASIM_TESTS)
  target_compile_definitions(tlm_checker_test PRIVATE SC_INCLUDE_DYNAMIC_PROCESSES)
endif()
