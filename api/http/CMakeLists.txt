include(${PROJECT_SOURCE_DIR}/sql/embed.cmake)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium)
pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET GLOBAL gnutls)
sunward_part(http core dashboard world sql formats stores libvirt_driver
             PkgConfig::MICROHTTPD PkgConfig::GNUTLS PkgConfig::SODIUM)
sunward_declare(http routes.c route_handlers.h "[.](handle|prepare) = ([a-z0-9_]+)"
                "bool NAME(Request *request, GError **error)")
file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} openapi/*.yaml)
sunward_embed(http openapi.yaml ${areas})
