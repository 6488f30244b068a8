pkg_check_modules(CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl)
sunward_part(web models PkgConfig::CURL)
