cmake_minimum_required(VERSION 3.22)
project(hcasim VERSION 0.1.0 LANGUAGES C CXX)

option(HCASIM_TESTS "Build the tests when GoogleTest is found" ${PROJECT_IS_TOP_LEVEL})
option(HCASIM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(HCASIM_WERROR "Treat compiler warnings as errors" OFF)
set(HCASIM_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data"
    CACHE PATH "Third-party traces and captures; the tests that read them skip without it")

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Rtl.cmake)

add_subdirectory(models)
add_subdirectory(firmware)
add_subdirectory(fabric)
add_subdirectory(host_if)
add_subdirectory(rtl_bridge)
add_subdirectory(traces)
add_subdirectory(testbenches)
if(HCASIM_TESTS)
  add_subdirectory(examples)
endif()
