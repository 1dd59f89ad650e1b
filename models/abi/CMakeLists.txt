# Plain C headers, so that firmware can include them too.
add_library(hcasim_abi INTERFACE)
hcasim_export(abi)
target_include_directories(hcasim_abi INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
