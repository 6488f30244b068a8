# In a build for ThreadSanitizer, every program gets the wrappers with `models`.
add_library(glib_locks STATIC glib_locks.c)
target_link_libraries(glib_locks PRIVATE PkgConfig::GLIB)
if(SUNWARD_SANITIZE MATCHES thread)
  file(STRINGS glib_locks.c wrappers REGEX "^WRAP")
  list(TRANSFORM wrappers REPLACE "^[^,]*, ([a-z_]+),.*" "LINKER:--wrap=\\1")
  target_link_options(glib_locks INTERFACE ${wrappers})
  target_link_libraries(models PUBLIC glib_locks)
endif()

# A sanitizer looks up the XDR functions that it wraps at the start, before the engine is loaded.
if(SUNWARD_SANITIZE)
  target_link_libraries(sunward PRIVATE -Wl,--push-state,--no-as-needed,-l:libtirpc.so.3,--pop-state)
endif()
