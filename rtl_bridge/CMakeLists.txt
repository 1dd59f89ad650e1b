hcasim_library(rtl SOURCES parameters.cpp report.cpp USES hcasim::hca PRIVATE fmt::fmt)
if(NOT HCASIM_RTL)
  target_sources(hcasim_rtl PRIVATE without_verilator.cpp)
  return()
endif()

hcasim_verilator_runtime(hcasim_verilator_runtime)
hcasim_library(rtl_device SOURCES device/verilated_device.cpp
  USES hcasim::base PRIVATE fmt::fmt hcasim_verilator_runtime)
if(HCASIM_RTL_COVERAGE)
  target_compile_definitions(hcasim_rtl_device PRIVATE
    HCASIM_RTL_COVERAGE_DIR="${PROJECT_BINARY_DIR}/rtl_coverage")
endif()

foreach(stage IN ITEMS requester responder icrc link scheduler)
  hcasim_rtl_sources(sources ${stage})
  hcasim_verilate(hcasim_rtl_${stage} STATIC STAGE ${stage} TOP hca_${stage} SOURCES ${sources})
  target_link_libraries(hcasim_rtl PRIVATE hcasim_rtl_${stage})
endforeach()

target_sources(hcasim_rtl PRIVATE
  cosimulation.cpp host_blocks.cpp
  blocks/icrc_block.cpp blocks/link_block.cpp blocks/requester_block.cpp
  blocks/requester_reference.cpp blocks/requester_slot.cpp blocks/responder_block.cpp
  blocks/responder_reference.cpp blocks/scheduler_block.cpp
  harness/channel.cpp harness/checker.cpp harness/transactor.cpp harness/vectors.cpp
  harness/waves.cpp
  pins/bits.cpp pins/codec.cpp pins/icrc_pins.cpp pins/layout.cpp pins/link_pins.cpp
  pins/requester_pins.cpp pins/responder_pins.cpp pins/scheduler_pins.cpp pins/transport_pins.cpp)
target_link_libraries(hcasim_rtl PRIVATE hcasim::capture hcasim_verilator_runtime)

hcasim_test(rtl SYSTEMC
  SOURCES tests/contract_test.cpp tests/hostile_peer_test.cpp tests/icrc_test.cpp
          tests/link_test.cpp tests/scenario_test.cpp tests/scheduler_test.cpp
          tests/transactor_test.cpp
  USES hcasim::capture hcasim::rtl hcasim::transport_scenarios)
if(HCASIM_TESTS)
  target_compile_definitions(rtl_test PRIVATE HCASIM_VERILATOR="${HCASIM_VERILATOR}")
endif()
