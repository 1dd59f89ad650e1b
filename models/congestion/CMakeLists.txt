hcasim_library(congestion SOURCES ibcc.cpp parameters.cpp USES hcasim::wire PRIVATE fmt::fmt)

hcasim_test(congestion SOURCES tests/ibcc_test.cpp USES hcasim::congestion)
