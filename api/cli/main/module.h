/* Commands live in modules, since loading every library takes longer than a client command or a
 * small replay takes to run. `client` has those that call the API, `study` those that replay work,
 * and `engine` all of them, with the controller. */
#pragma once

typedef int ModuleMain(int argc, char **argv);

__attribute__((visibility("default"))) ModuleMain module_main;
