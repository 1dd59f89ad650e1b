# A project of its own, which builds the hcasim command with its scheduler in place of hcasim's.
cmake_minimum_required(VERSION 3.22)
project(own_rtl LANGUAGES CXX)

find_package(hcasim 0.1 REQUIRED)

hcasim_rtl_block(my_scheduler
  STAGE scheduler
  TOP round_robin_scheduler
  SOURCES round_robin_scheduler.sv
  QPS 256
  LACKS weighted priority rate_limit)

hcasim_program(my_hcasim BLOCKS my_scheduler)
