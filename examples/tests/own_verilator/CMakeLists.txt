# A testbench with a Verilated model of its own, and so with its own copy of Verilator's runtime.
cmake_minimum_required(VERSION 3.22)
project(own_verilator LANGUAGES CXX)

find_package(hcasim 0.1 REQUIRED)
find_package(verilator REQUIRED)

add_executable(own_verilator main.cpp own_counter.cpp)
target_link_libraries(own_verilator PRIVATE hcasim::testbench)
verilate(own_verilator SOURCES counter.sv PREFIX Vcounter)
