sunward_part(scheduler models)
sunward_declare(scheduler scheduler.c scheduler_placers.h "([.]place_waiting = )([a-z_]+)"
                "void NAME(Planner *planner)")
# Honours `#pragma omp simd` without the OpenMP runtime.
target_compile_options(scheduler PRIVATE -fopenmp-simd)
