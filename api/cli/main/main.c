#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "api/cli/dispatch.h"
#include "api/cli/main/engine.h"
#include "client_commands.h"

int main(int argc, char **argv)
{
    for (const CliCommand *const *command = commands; argc > 1 && *command; command++) {
        if (strcmp((*command)->name, argv[1]) == 0) {
            return dispatch(commands, argc, argv);
        }
    }
    void *engine = dlopen(ENGINE_FILE, RTLD_LAZY);
    EngineMain *run = engine ? (EngineMain *)dlsym(engine, "engine_main") : NULL;
    if (!run) {
        fprintf(stderr, "sunward: %s; install Sunward with its package or cmake --install\n",
                dlerror());
        return EXIT_FAILURE;
    }
    return run(argc, argv);
}
