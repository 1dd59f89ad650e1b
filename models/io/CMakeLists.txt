hcasim_library(text_file
  SOURCES bytes/archive_files.cpp bytes/gzip_check.cpp bytes/lookup.cpp bytes/spool.cpp
          bytes/stream.cpp bytes/text_decoder.cpp bytes/unpacker.cpp input_file.cpp text_file.cpp
  USES hcasim::base PRIVATE fmt::fmt PkgConfig::ARCHIVE PkgConfig::ICU ZLIB::ZLIB)
hcasim_library(json_input SOURCES json_input.cpp
  USES hcasim::text_file nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
