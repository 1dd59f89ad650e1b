foreach(example custom_cache custom_congestion custom_scheduler custom_stage foreign_platform
    monitor stage_monitor)
  hcasim_configure(${example})
endforeach()
add_test(NAME Examples.CustomScheduler COMMAND custom_scheduler)
add_test(NAME Examples.CustomCongestionControl COMMAND custom_congestion)
add_test(NAME Examples.CustomStage COMMAND custom_stage)
add_test(NAME Examples.CustomCachePolicy COMMAND custom_cache)
add_test(NAME Examples.BuiltInCachePolicy COMMAND custom_cache lru)
add_test(NAME Examples.StageMonitor COMMAND stage_monitor)
add_test(NAME Examples.ForeignPlatformBlocking COMMAND foreign_platform blocking)
add_test(NAME Examples.ForeignPlatformNonBlocking COMMAND foreign_platform non-blocking)

function(add_package_test name script)
  add_test(NAME ${name}
    COMMAND "${HCASIM_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" "${CMAKE_COMMAND}"
            "${PROJECT_BINARY_DIR}" ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500 COST 200)
endfunction()

# The first three use every part. None is about what a sanitizer could find.
if(HCASIM_INSTALL AND NOT HCASIM_SANITIZE)
  if(HCASIM_RTL AND HCASIM_EXEC AND HCASIM_FIRMWARE AND HCASIM_MPI AND HCASIM_CHART_JS)
    add_package_test(Package.TheGuidesCommandsRun guides_test.py)
    add_package_test(Package.TheDebianPackageIsWhole package_test.py)
    add_package_test(Package.WhatWorkedWithTheFirstReleaseStillWorks release_test.py)
  endif()
  add_package_test(Package.AFetchedModelBuildsAlone fetch_test.py Model)
  add_package_test(LongPackage.AFetchedCommandBuildsWithoutItsOptionalParts fetch_test.py Command)
  set_tests_properties(LongPackage.AFetchedCommandBuildsWithoutItsOptionalParts
    PROPERTIES LABELS long)
endif()
