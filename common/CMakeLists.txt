pkg_check_modules(tunefarm_sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
pkg_check_modules(tunefarm_zstd REQUIRED IMPORTED_TARGET libzstd)

# An application's library starts no process, writes no log and speaks no protocol.
set(for_programs base/csv.cpp base/file_batch.cpp base/log.cpp base/passwords.cpp base/probe_file.cpp base/process.cpp)

tunefarm_part(common SOURCES base/*.cpp domain/*.cpp EXCEPT ${for_programs}
  PACKAGES PkgConfig::tunefarm_sodium PkgConfig::tunefarm_zstd)
target_include_directories(tunefarm_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tunefarm_common PUBLIC fmt::fmt Threads::Threads nlohmann_json::nlohmann_json)

if(TUNEFARM_PROGRAMS)
  find_package(spdlog REQUIRED)
  tunefarm_part(process SOURCES ${for_programs} USES common PACKAGES spdlog::spdlog)
  tunefarm_part(protocol SOURCES protocol/*.cpp USES process PACKAGES PkgConfig::tunefarm_sodium)
endif()
