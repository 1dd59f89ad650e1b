hcasim_library(hca PER_PACKET
  SOURCES arbiter.cpp host/command_unit.cpp host/completion_unit.cpp context/context_caches.cpp context/context_memory.cpp
          host/dma_read_engine.cpp host/dma_write_engine.cpp host/doorbell_unit.cpp host/event_unit.cpp pipeline/hca.cpp
          port/link_port.cpp parameters.cpp context/queue_pair.cpp context/receive_buffer.cpp receive/receive_transport.cpp host/record_reader.cpp
          send/scheduler.cpp receive/supervisor.cpp context/throttle.cpp
          delivery/uet_delivery.cpp send/transmit_transport.cpp send/turn_order.cpp
          context/wqe.cpp send/wqe_fetch.cpp
          embedded/congestion_block.cpp embedded/context_block.cpp embedded/controller.cpp
          embedded/host_block.cpp embedded/system_block.cpp
  USES hcasim::commands hcasim::congestion hcasim::cpu hcasim::link hcasim::pcie
       hcasim::transport
  PRIVATE fmt::fmt)

hcasim_embed(profiles.inc
  profiles/cx3.toml profiles/cx4.toml profiles/cx5.toml profiles/cx6.toml profiles/cx7.toml
  profiles/cx8.toml profiles/cx9.toml profiles/ideal.toml)
hcasim_library(profiles SOURCES profiles/profiles.cpp)
target_include_directories(hcasim_profiles PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
