/* The engine is a module that holds every command, with the controller and the simulator. Their
 * libraries take longer to load than a client command takes to run, so the program loads the
 * engine only for a command that is no client of the API. */
#pragma once

typedef int EngineMain(int argc, char **argv);

__attribute__((visibility("default"))) EngineMain engine_main;
