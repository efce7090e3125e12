find_package(BZip2 REQUIRED)
pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)

tunefarm_part(miopen SOURCES files/*.cpp logs/*.cpp provider/*.cpp USES sysdb protocol
  PACKAGES BZip2::BZip2 PkgConfig::md)
tunefarm_embed(miopen embedded_runner miopen/runner/*.cpp)
