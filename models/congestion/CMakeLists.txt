hcasim_library(congestion PER_PACKET
  SOURCES dcqcn.cpp dcqcn_parameters.cpp hpcc.cpp ibcc.cpp nscc.cpp parameters.cpp path_selector.cpp
          reaction.cpp timely.cpp
  USES hcasim::wire
  PRIVATE fmt::fmt)

hcasim_test(congestion SOURCES tests/ibcc_test.cpp tests/roce_test.cpp USES hcasim::congestion)
