#pragma once

/* Compiles a function for plain x86-64 and for AVX2, and picks one when the program loads.
 * ThreadSanitizer cannot run that early. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FOR_EACH_CPU __attribute__((target_clones("avx2", "default")))
#else
#define FOR_EACH_CPU
#endif
