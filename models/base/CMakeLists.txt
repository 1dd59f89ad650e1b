hcasim_library(base PER_PACKET
  SOURCES profiler/account.cpp cache.cpp calendar/calendar.cpp profiler/critical_path.cpp error.cpp histogram.cpp
          host_choice.cpp parameters.cpp profiler/profiler.cpp text.cpp units.cpp calendar/window.cpp
  PRIVATE fmt::fmt)

# Apart, so that the adapter model needs neither libarchive nor ICU.
if(NOT HCASIM_MODEL_ONLY)
  hcasim_library(text_file
    SOURCES ../io/bytes/archive_files.cpp ../io/bytes/gzip_check.cpp ../io/bytes/lookup.cpp ../io/bytes/spool.cpp
            ../io/bytes/stream.cpp ../io/bytes/text_decoder.cpp ../io/bytes/unpacker.cpp ../io/input_file.cpp ../io/text_file.cpp
    USES hcasim::base PRIVATE fmt::fmt PkgConfig::ARCHIVE PkgConfig::ICU ZLIB::ZLIB)
  hcasim_library(json_input SOURCES ../io/json_input.cpp
    USES hcasim::text_file nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
endif()

hcasim_test(base
  SOURCES tests/cache_test.cpp tests/calendar_test.cpp tests/containers_test.cpp
          tests/parameters_test.cpp tests/profiler_test.cpp tests/units_test.cpp
          tests/window_test.cpp
  USES hcasim::base)
