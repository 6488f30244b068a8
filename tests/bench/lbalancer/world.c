/* The benchmarks build their fleets as the tests do. */
#include "tests/unit/lbalancer/world.c" /* NOLINT(bugprone-suspicious-include) */
