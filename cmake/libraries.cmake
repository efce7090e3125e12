# The libraries that applications link. `cmake --install BUILD --component library` installs only these.
if(TUNEFARM_INSTALL)
  include(CMakePackageConfigHelpers)
  include(GNUInstallDirs)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tunefarm)
  write_basic_package_version_file(tunefarm-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/tunefarm-config-version.cmake ${PROJECT_SOURCE_DIR}/cmake/tunefarm-config.cmake
    DESTINATION ${package_folder} COMPONENT library)
  install(EXPORT tunefarm NAMESPACE tunefarm:: FILE tunefarm-targets.cmake
    DESTINATION ${package_folder} COMPONENT library)
endif()

# lib`name`.so, which exports only its C API and has its headers in include/ of the calling folder. ARGN are the
# pkg-config packages that its users need too.
function(tunefarm_shared_library target name description)
  add_library(${target} SHARED)
  add_library(tunefarm::${name} ALIAS ${target})
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  # SOVERSION is the ABI's version, which only a change that breaks applications may raise.
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} EXPORT_NAME ${name} SOVERSION 1 VERSION 1.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},--no-undefined)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  if(NOT TUNEFARM_INSTALL)
    return()
  endif()

  # Paths are relative to the file, so that the prefix may be moved.
  file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(JOIN ARGN ", " requires)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${name}.pc @ONLY)

  install(TARGETS ${target} EXPORT tunefarm COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
endfunction()
