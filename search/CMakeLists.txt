tunefarm_part(prediction SOURCES prediction/*.cpp USES spec)

if(TUNEFARM_PROGRAMS)
  pkg_check_modules(eigen REQUIRED IMPORTED_TARGET eigen3)
  tunefarm_part(search SOURCES *.cpp model/*.cpp recording/*.cpp USES campaign protocol
    PACKAGES PkgConfig::eigen ZLIB::ZLIB)
endif()
