add_executable(custom_scheduler custom_scheduler/main.cpp)
hcasim_configure(custom_scheduler)
target_link_libraries(custom_scheduler PRIVATE hcasim::testbench)
add_test(NAME Examples.CustomScheduler COMMAND custom_scheduler)

add_executable(custom_congestion custom_congestion/main.cpp)
hcasim_configure(custom_congestion)
target_link_libraries(custom_congestion PRIVATE hcasim::testbench)
add_test(NAME Examples.CustomCongestionControl COMMAND custom_congestion)

add_executable(foreign_platform
  foreign_platform/cpu.cpp foreign_platform/main.cpp foreign_platform/memory.cpp
  foreign_platform/program.cpp)
hcasim_configure(foreign_platform)
target_link_libraries(foreign_platform PRIVATE hcasim::hca hcasim::tlm_checker)
add_test(NAME Examples.ForeignPlatformBlocking COMMAND foreign_platform blocking)
add_test(NAME Examples.ForeignPlatformNonBlocking COMMAND foreign_platform non-blocking)

if(HCASIM_RTL)
  # Built as its users would build it: as the top of a tree of its own.
  set(own "${CMAKE_CURRENT_BINARY_DIR}/own_rtl")
  add_test(NAME Examples.OwnRtlConfigures
    COMMAND "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_SOURCE_DIR}/own_rtl" -B "${own}"
            -G "${CMAKE_GENERATOR}" -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=20
            "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}")
  add_test(NAME Examples.OwnRtlBuilds COMMAND "${CMAKE_COMMAND}" --build "${own}" --parallel 2)
  add_test(NAME Examples.OwnRtlAgreesWithTheModel
    COMMAND "${own}/my_hcasim" perf write_bw --qps 8 --size 9000 --iters 20 --payload
            --rtl scheduler --lockstep --json -)
  add_test(NAME Examples.OwnRtlIsRefusedWhatItLacks
    COMMAND "${own}/my_hcasim" perf write_bw --rate-limit 10G --rtl scheduler)
  set_tests_properties(Examples.OwnRtlConfigures PROPERTIES FIXTURES_SETUP own_rtl_configured)
  set_tests_properties(Examples.OwnRtlBuilds PROPERTIES
    FIXTURES_REQUIRED own_rtl_configured FIXTURES_SETUP own_rtl PROCESSORS 2 TIMEOUT 1500)
  set_tests_properties(Examples.OwnRtlAgreesWithTheModel PROPERTIES FIXTURES_REQUIRED own_rtl
    PASS_REGULAR_EXPRESSION "\"status\": \"ok\".*\"module\": \"round_robin_scheduler\"")
  set_tests_properties(Examples.OwnRtlIsRefusedWhatItLacks PROPERTIES FIXTURES_REQUIRED own_rtl
    PASS_REGULAR_EXPRESSION "round_robin_scheduler lacks rate limits")
endif()
