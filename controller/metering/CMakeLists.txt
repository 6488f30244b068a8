pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET GLOBAL lapacke)
sunward_part(metering models PkgConfig::LAPACKE)
