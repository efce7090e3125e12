tunefarm_shared_library(libtunefarm-host tunefarm-host "Runs the kernels of tunefarm's host back end" tunefarm)
target_sources(libtunefarm-host PRIVATE host_api.cpp)
target_link_libraries(libtunefarm-host PUBLIC libtunefarm PRIVATE tunefarm_host)
