#include "api/cli/main/module.h"

#include "api/cli/dispatch.h"
#include "module_commands.h"

int module_main(int argc, char **argv)
{
    return dispatch(commands, argc, argv);
}
