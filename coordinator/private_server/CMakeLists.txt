file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tunefarm_private_server STATIC ${sources})
target_link_libraries(tunefarm_private_server PUBLIC tunefarm_common)
