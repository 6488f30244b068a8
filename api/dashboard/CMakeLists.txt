include(${PROJECT_SOURCE_DIR}/sql/embed.cmake)
find_file(SUNWARD_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, as in Debian's libjs-chart.js")
sunward_part(dashboard models PkgConfig::GIO)
target_compile_definitions(dashboard PRIVATE CHART_JS_PATH="${SUNWARD_CHART_JS}")
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.html *.css *.js *.svg)
sunward_embed(dashboard ${files} ${SUNWARD_CHART_JS})
