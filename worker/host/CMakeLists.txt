find_package(Boost REQUIRED CONFIG COMPONENTS context)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tunefarm_host STATIC ${sources})
target_link_libraries(tunefarm_host PUBLIC tunefarm_executor PRIVATE Boost::context ${CMAKE_DL_LIBS})

tunefarm_executor(host tunefarm_host)
set_property(TARGET tunefarm-exec-host PROPERTY SOURCES main.cpp)
