add_subdirectory(order)
add_subdirectory(cpu)
add_subdirectory(cuda)
