sunward_part(scheduler models)
# Honours `#pragma omp simd` without the OpenMP runtime.
target_compile_options(scheduler PRIVATE -fopenmp-simd)
