if(NOT HCASIM_TESTS AND NOT HCASIM_FUZZ)
  return()
endif()

add_library(hcasim_fuzz STATIC core.cpp device.cpp files.cpp packets.cpp)
hcasim_configure(hcasim_fuzz)
target_link_libraries(hcasim_fuzz PUBLIC hcasim::testbench PRIVATE fmt::fmt)
target_compile_definitions(hcasim_fuzz PUBLIC HCASIM_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

hcasim_test(fuzz SYSTEMC SOURCES tests/mutation_test.cpp USES hcasim_fuzz hcasim::reference_firmware)

if(NOT HCASIM_FUZZ)
  # So that it is compiled and linted with the rest.
  add_library(hcasim_fuzz_entry OBJECT libfuzzer.cpp)
  hcasim_configure(hcasim_fuzz_entry)
  target_compile_definitions(hcasim_fuzz_entry PRIVATE HCASIM_FUZZ_TARGET=trace)
  return()
endif()

add_custom_target(fuzzers)
foreach(target trace topology tables settings capture packet elf gdb device)
  add_executable(fuzz_${target} libfuzzer.cpp)
  hcasim_configure(fuzz_${target})
  target_compile_definitions(fuzz_${target} PRIVATE HCASIM_FUZZ_TARGET=${target})
  target_link_libraries(fuzz_${target} PRIVATE hcasim_fuzz -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${target})
endforeach()
