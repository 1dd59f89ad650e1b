cmake_minimum_required(VERSION 3.22)
project(hcasim VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Simulator of RDMA adapters, InfiniBand and RoCE")

option(HCASIM_TESTS "Build the tests when GoogleTest is found" ${PROJECT_IS_TOP_LEVEL})
option(HCASIM_INSTALL "Make the rules that install hcasim" ${PROJECT_IS_TOP_LEVEL})
option(HCASIM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(HCASIM_FUZZ "With those and Clang, build the libFuzzer programs" OFF)
option(HCASIM_WERROR "Treat compiler warnings as errors" OFF)
set(HCASIM_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data"
    CACHE PATH "Third-party traces and captures; the tests that read them skip without it")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The libraries' headers take most of the time, and this way they are parsed a few times only.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
endif()

# So that a user can link the libraries into a shared object.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/Optimise.cmake)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Rtl.cmake)

add_subdirectory(models)
if(NOT HCASIM_MODEL_ONLY)
  add_subdirectory(firmware)
  add_subdirectory(fabric)
  add_subdirectory(host_if)
  add_subdirectory(rtl_bridge)
  add_subdirectory(traces)
  add_subdirectory(testbenches)
endif()
if(HCASIM_TESTS)
  add_subdirectory(examples)
  add_subdirectory(examples/tests)
endif()
if(HCASIM_INSTALL)
  include(cmake/Install.cmake)
endif()
