hcasim_library(host_if PER_PACKET
  SOURCES command_queue.cpp completion_channel.cpp completion_queue.cpp dma_path.cpp driver.cpp
          host.cpp memory.cpp parameters.cpp payload.cpp programs/options.cpp root_complex.cpp
          work_queue.cpp
          tcp/connection.cpp tcp/core.cpp tcp/header.cpp tcp/parameters.cpp tcp/sender.cpp tcp/stack.cpp
  USES hcasim::abi hcasim::base hcasim::pcie
  PRIVATE fmt::fmt)

hcasim_test(host_if SYSTEMC
  SOURCES tests/dma_path_test.cpp tests/memory_test.cpp tests/tcp_test.cpp
  USES hcasim::host_if)

if(HCASIM_EXEC)
  add_subdirectory(preload)
  add_subdirectory(programs)
endif()
