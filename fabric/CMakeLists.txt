hcasim_library(topology
  SOURCES topology/builder.cpp topology/generators.cpp topology/htsim.cpp topology/ibnetdiscover.cpp
          topology/iblinkinfo.cpp topology/link_list.cpp
    topology/scale_up.cpp topology/load.cpp topology/readers.cpp topology/slurm.cpp
          topology/topology.cpp
          routing/analysis.cpp routing/cycle.cpp routing/engines.cpp routing/graph.cpp
          routing/routes.cpp routing/table_file.cpp routing/up_down.cpp
  USES hcasim::text_file
  PRIVATE fmt::fmt)

hcasim_library(fabric PER_PACKET
  SOURCES blockages.cpp changes.cpp chips.cpp devices.cpp event_rule.cpp export.cpp fabric.cpp gateway.cpp
          inventory.cpp link_state.cpp media.cpp
          network.cpp parameters.cpp plan.cpp round_trip.cpp switch.cpp switch_detours.cpp switch_paths.cpp switch_trimming.cpp
          switch_settings.cpp
          checks/check.cpp checks/ethernet.cpp checks/infiniband.cpp checks/routing.cpp
          ethernet/buffer_plan.cpp ethernet/headroom_table.cpp ethernet/pause_watch.cpp
          ethernet/shared_buffer.cpp ethernet/symptoms.cpp
          management/agent.cpp management/discovery.cpp management/partitions.cpp management/qos.cpp
          management/requests.cpp management/smp.cpp management/subnet_manager.cpp
  USES hcasim::congestion hcasim::link hcasim::topology
  PRIVATE fmt::fmt)

hcasim_test(fabric
  SOURCES tests/buffer_test.cpp tests/fabric_test.cpp tests/manager_test.cpp tests/readers_test.cpp
          tests/routing_test.cpp tests/topology_test.cpp
  USES hcasim::fabric)
