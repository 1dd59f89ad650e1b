# What programs get in place of libibverbs and librdmacm. It goes into processes that know nothing
# of it, so it has no sanitizer and brings its own C++ library.
set(HCASIM_SANITIZE OFF)
add_library(hcasim_preload MODULE
  clocks.cpp cm_connections.cpp cm_endpoints.cpp cm_events.cpp completions.cpp device.cpp
  domains.cpp processes.cpp queues.cpp send_builder.cpp signals.cpp simulator.cpp sockets.cpp
  stand_in_address.cpp timeouts.cpp unsupported.cpp)
hcasim_configure(hcasim_preload)
set_target_properties(hcasim_preload PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_source_files_properties(unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(hcasim_preload PRIVATE -U_FORTIFY_SOURCE -ftls-model=initial-exec)
target_link_options(hcasim_preload PRIVATE -static-libstdc++
  "LINKER:--exclude-libs,ALL,--as-needed,--no-undefined,-z,now"
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

if(HCASIM_TESTS)
  # An ordinary program, linked with the real libraries, which hcasim runs.
  add_executable(verbs_program tests/connections_test.cpp tests/system_test.cpp tests/verbs_test.cpp)
  hcasim_configure(verbs_program)
  target_compile_options(verbs_program PRIVATE -O1)
  target_link_libraries(verbs_program PRIVATE GTest::gtest_main ibverbs rdmacm)
  foreach(net ib roce)
    add_test(NAME Exec.OurOwnVerbsProgramPasses/${net}
      COMMAND hcasim exec --net ${net} --host "'$<TARGET_FILE:verbs_program>'")
    set_tests_properties(Exec.OurOwnVerbsProgramPasses/${net} PROPERTIES TIMEOUT 600)
  endforeach()
endif()
