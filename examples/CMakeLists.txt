# A project of its own. It finds an installed hcasim or, with -DHCASIM_GIT=URL, fetches one.
cmake_minimum_required(VERSION 3.22)
project(hcasim_examples LANGUAGES CXX)

if(HCASIM_GIT)
  include(FetchContent)
  FetchContent_Declare(hcasim GIT_REPOSITORY "${HCASIM_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(hcasim)
elseif(PROJECT_IS_TOP_LEVEL)
  find_package(hcasim 0.1 REQUIRED)
endif()

add_executable(foreign_platform
  foreign_platform/cpu.cpp foreign_platform/main.cpp foreign_platform/memory.cpp
  foreign_platform/program.cpp)
target_link_libraries(foreign_platform PRIVATE hcasim::hca hcasim::tlm_checker)

if(NOT HCASIM_MODEL_ONLY)
  add_executable(custom_scheduler custom_scheduler/main.cpp)
  target_link_libraries(custom_scheduler PRIVATE hcasim::testbench)

  add_executable(custom_congestion custom_congestion/main.cpp)
  target_link_libraries(custom_congestion PRIVATE hcasim::testbench)

  add_executable(custom_stage custom_stage/main.cpp)
  target_link_libraries(custom_stage PRIVATE hcasim::testbench)

  add_executable(custom_cache custom_cache/main.cpp)
  target_link_libraries(custom_cache PRIVATE hcasim::testbench)

  add_library(monitor SHARED stage_monitor/monitor.cpp)
  target_link_libraries(monitor PRIVATE hcasim::testbench)
  add_executable(stage_monitor stage_monitor/main.cpp)
  target_link_libraries(stage_monitor PRIVATE monitor)
endif()
