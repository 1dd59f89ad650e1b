hcasim_library(transport
  SOURCES request_packet.cpp requester.cpp requester_selective.cpp responder.cpp
          responder_selective.cpp response_queue.cpp scoreboard.cpp uet_initiator.cpp
  USES hcasim::wire)

if(HCASIM_TESTS)
  # The RTL's tests run the same scenarios.
  hcasim_library(transport_scenarios
    SOURCES tests/connection.cpp tests/oracle.cpp tests/scenario.cpp
    USES hcasim::transport PRIVATE fmt::fmt)
endif()

hcasim_test(transport
  SOURCES tests/checks_test.cpp tests/exhaustive_test.cpp tests/property_test.cpp
          tests/recovery_test.cpp tests/segmentation_test.cpp tests/selective_test.cpp
          tests/services_test.cpp tests/soft_roce_test.cpp tests/uet_test.cpp
  USES hcasim::capture hcasim::transport_scenarios)
