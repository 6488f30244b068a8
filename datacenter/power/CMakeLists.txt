pkg_check_modules(POWER_CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl)
sunward_part(power models PkgConfig::POWER_CURL)
