# The launcher, which is the same for every program of one release.
find_package(TT-Metalium REQUIRED)

add_library(tlc_launcher STATIC
  command.cpp elements.cpp libtl.c metalium.cpp program.cpp safetensors.cpp tensor.cpp tiles.cpp)
target_compile_features(tlc_launcher PUBLIC cxx_std_20)
target_link_libraries(tlc_launcher PRIVATE TT::Metalium)
