find_package(tomlplusplus REQUIRED)
pkg_check_modules(tunefarm_elf REQUIRED IMPORTED_TARGET libelf)

tunefarm_part(spec SOURCES expression/*.cpp kinds/*.cpp kinds/*/*.cpp problem/*.cpp solver/*.cpp source/*.cpp
  space/*.cpp unit/*.cpp
  USES common PACKAGES tomlplusplus::tomlplusplus PkgConfig::tunefarm_elf)
tunefarm_embed(spec embedded_solvers solvers/*)
tunefarm_embed(spec embedded_preludes spec/prelude/*)

if(TUNEFARM_PROGRAMS)
  tunefarm_part(campaign SOURCES campaign/*.cpp t1/*.cpp USES spec process)
endif()
