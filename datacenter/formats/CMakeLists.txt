pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
find_library(CSV_LIBRARY csv REQUIRED)
sunward_part(formats models PkgConfig::YAML PkgConfig::ZLIB ${CSV_LIBRARY})
