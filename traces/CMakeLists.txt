hcasim_library(traces
  SOURCES graph/builder.cpp graph/graph.cpp graph/matching.cpp options/options.cpp patterns.cpp options/placement.cpp options/servers.cpp
          options/size_distribution.cpp libraries/mpi/communicator.cpp libraries/mpi/contents.cpp
          libraries/mpi/options.cpp libraries/mpi/phase.cpp libraries/mpi/schedule.cpp
          writers/flows.cpp writers/goal_writer.cpp writers/native_writer.cpp
  USES hcasim::text_file
  PRIVATE fmt::fmt)

add_subdirectory(readers)

hcasim_library(player
  SOURCES player/collective_run.cpp player/network/connections.cpp player/critical_path.cpp player/job.cpp
          player/network/links.cpp player/matcher.cpp player/meeting.cpp player/messenger.cpp player/observer.cpp
          player/player.cpp player/rank.cpp player/network/scale_up.cpp player/network/tcp_endpoint.cpp
          player/network/verbs_endpoint.cpp player/fast_forward.cpp player/fast/feeder.cpp
          player/phases.cpp player/shared_collective.cpp player/fast/stretches.cpp
  USES hcasim::host_if hcasim::traces
  PRIVATE fmt::fmt)

add_subdirectory(recorder)

hcasim_test(traces SYSTEMC
  SOURCES tests/chakra_test.cpp tests/native_test.cpp tests/recorded_test.cpp
          tests/collective_test.cpp tests/connection_matrix_test.cpp tests/facts_test.cpp
          tests/goal_test.cpp tests/layer_table_test.cpp tests/matcher_test.cpp tests/meeting_test.cpp
          tests/expansion_test.cpp tests/size_distribution_test.cpp tests/text_file_test.cpp
  USES hcasim::player hcasim::trace_readers)
