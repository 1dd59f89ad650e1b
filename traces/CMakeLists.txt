hcasim_library(traces
  SOURCES collective.cpp graph.cpp options.cpp patterns.cpp size_distribution.cpp training_step.cpp
          readers/connection_matrix.cpp readers/goal.cpp readers/layer_table.cpp
          readers/trace.cpp
  USES hcasim::text_file
  PRIVATE fmt::fmt)

hcasim_library(player
  SOURCES player/collective_run.cpp player/connections.cpp player/matcher.cpp player/messenger.cpp
          player/player.cpp player/rank.cpp player/tcp_endpoint.cpp player/verbs_endpoint.cpp
  USES hcasim::host_if hcasim::traces
  PRIVATE fmt::fmt)

hcasim_test(traces SYSTEMC
  SOURCES tests/collective_test.cpp tests/connection_matrix_test.cpp tests/facts_test.cpp
          tests/goal_test.cpp tests/layer_table_test.cpp tests/matcher_test.cpp
          tests/size_distribution_test.cpp tests/text_file_test.cpp
  USES hcasim::player ZLIB::ZLIB)
