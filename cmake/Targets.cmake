# Settings that every target of ours shares.
function(hcasim_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20 PRIVATE c_std_11)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF C_EXTENSIONS OFF)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers -fno-semantic-interposition
    $<$<BOOL:${HCASIM_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees overlapping copies inside std::string where there are none.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(HCASIM_SANITIZE)
    target_compile_options(${target} PRIVATE
      -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    if(HCASIM_FUZZ)
      target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    endif()
  endif()
endfunction()

# Makes the target hcasim_NAME known as hcasim::NAME, in this build and once it is installed.
function(hcasim_export name)
  add_library(hcasim::${name} ALIAS hcasim_${name})
  set_target_properties(hcasim_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY hcasim_exported hcasim_${name})
endfunction()

# hcasim_library(NAME [PER_PACKET] SOURCES ... USES ... PRIVATE ...) makes hcasim::NAME.
function(hcasim_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PER_PACKET" "" "SOURCES;USES;PRIVATE")
  add_library(hcasim_${name} STATIC ${arg_SOURCES})
  hcasim_export(${name})
  hcasim_configure(hcasim_${name})
  target_link_libraries(hcasim_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  if(arg_PER_PACKET)
    hcasim_optimise(hcasim_${name})
  endif()
endfunction()

# hcasim_test(NAME SOURCES ... USES ... [SYSTEMC]) makes NAME_test. Each case runs in a process of
# its own, because SystemC elaborates once. Suites whose names start with Long get the label "long".
function(hcasim_test name)
  if(NOT HCASIM_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "SYSTEMC" "" "SOURCES;USES")
  add_executable(${name}_test ${arg_SOURCES})
  hcasim_configure(${name}_test)
  # Test bodies are large and run once: optimising them hard costs more than it saves.
  target_compile_options(${name}_test PRIVATE -O1)
  target_compile_definitions(${name}_test PRIVATE
    HCASIM_DATA_DIR="${HCASIM_DATA_DIR}" HCASIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  if(arg_SYSTEMC)
    target_link_libraries(${name}_test PRIVATE hcasim_systemc_test_main)
  else()
    target_link_libraries(${name}_test PRIVATE GTest::gtest_main)
  endif()
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock fmt::fmt)
  gtest_discover_tests(${name}_test NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
    TEST_FILTER "-Long*" PROPERTIES TIMEOUT 600)
  gtest_discover_tests(${name}_test NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
    TEST_FILTER "Long*" PROPERTIES LABELS long TIMEOUT 7200)
endfunction()
