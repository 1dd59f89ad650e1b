# Link-time optimisation of the code that each packet runs. Its objects hold ordinary code too, so
# only the command pays for the slower link.

set(can_lto OFF)
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
   AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT HCASIM_SANITIZE
   AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION AND NOT CMAKE_CXX_FLAGS MATCHES "-flto")
  set(can_lto ON)
endif()
include(CMakeDependentOption)
cmake_dependent_option(HCASIM_LTO "Optimise the command at link time" ON can_lto OFF)
if(HCASIM_LTO)
  add_link_options("$<IF:$<BOOL:$<TARGET_PROPERTY:HCASIM_LTO>>,-flto=auto,-fno-lto>")
endif()

function(hcasim_optimise library)
  if(HCASIM_LTO)
    # A packet passes through many short functions, so inlining more than usual pays.
    target_compile_options(${library} PRIVATE -flto -ffat-lto-objects
      --param=max-inline-insns-auto=120 --param=max-inline-insns-single=400
      --param=inline-unit-growth=150)
    set_property(GLOBAL APPEND PROPERTY hcasim_optimised ${library})
  endif()
endfunction()

function(hcasim_link_optimised program)
  set_target_properties(${program} PROPERTIES HCASIM_LTO ON)
endfunction()
