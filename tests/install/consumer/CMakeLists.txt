cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(stretto 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE stretto::stretto)
add_executable(search_raw search_raw.cpp)
target_link_libraries(search_raw PRIVATE stretto::stretto)
