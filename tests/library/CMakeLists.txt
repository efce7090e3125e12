# Through the shared libraries, as an application calls them. Only the contest is tested from inside.
tunefarm_test(library_test libtunefarm libtunefarm-host tunefarm_sysdb)
target_sources(library_test PRIVATE ${PROJECT_SOURCE_DIR}/sysdb/library/contest.cpp)
add_subdirectory(package)
