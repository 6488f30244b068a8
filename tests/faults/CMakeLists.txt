file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(simulate_faults ${sources})
target_link_libraries(simulate_faults PRIVATE core)
if(SUNWARD_SANITIZE)
  add_test(NAME simulate_faults COMMAND simulate_faults --seeds 60)
else()
  add_test(NAME simulate_faults COMMAND simulate_faults --seeds 1000)
endif()

# Each of these has caught a rare bug. A change to what seeds draw makes them ordinary ones.
foreach(seed 3485 6775 7710 12726 14530 15216 24067 24349 30993 34764 42160 46834 58377 69056
             89014 114770)
  add_test(NAME fault_seed_${seed} COMMAND simulate_faults --first ${seed} --seeds 1)
endforeach()
