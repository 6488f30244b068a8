#include <dlfcn.h>
#include <glib.h>
#include <stdio.h>

#include "api/cli/main/module.h"
#include "command_names.h"

static const char *module_for(const char *command)
{
    if (g_strv_contains(client_names, command)) {
        return "sunward-client.so";
    }
    return g_strv_contains(study_names, command) ? "sunward-study.so" : "sunward-engine.so";
}

int main(int argc, char **argv)
{
    void *module = dlopen(module_for(argc > 1 ? argv[1] : ""), RTLD_LAZY);
    ModuleMain *run = module ? (ModuleMain *)dlsym(module, "module_main") : NULL;
    if (!run) {
        fprintf(stderr, "sunward: %s; install Sunward with its package or cmake --install\n",
                dlerror());
        return EXIT_FAILURE;
    }
    return run(argc, argv);
}
