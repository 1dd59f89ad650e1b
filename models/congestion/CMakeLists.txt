hcasim_library(congestion
  SOURCES dcqcn.cpp dcqcn_parameters.cpp hpcc.cpp ibcc.cpp parameters.cpp reaction.cpp timely.cpp
  USES hcasim::wire
  PRIVATE fmt::fmt)

hcasim_test(congestion SOURCES tests/ibcc_test.cpp tests/roce_test.cpp USES hcasim::congestion)
