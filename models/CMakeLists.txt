pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET GLOBAL glib-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
sunward_part(models PkgConfig::GLIB PkgConfig::JANSSON m)
