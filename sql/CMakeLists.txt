include(embed.cmake)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET GLOBAL libpq)
pkg_check_modules(GIO REQUIRED IMPORTED_TARGET GLOBAL gio-2.0)
sunward_part(sql models PkgConfig::LIBPQ PkgConfig::GIO)

file(GLOB migrations CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} migrations/*.sql)
sunward_embed(sql ${migrations})

execute_process(COMMAND pg_config --bindir OUTPUT_VARIABLE programs
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(SUNWARD_POSTGRES_BINDIR ${programs} CACHE PATH "Where initdb and pg_ctl are")
target_compile_definitions(sql PRIVATE POSTGRES_BINDIR="${SUNWARD_POSTGRES_BINDIR}")
