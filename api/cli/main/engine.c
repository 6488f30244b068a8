#include "api/cli/main/engine.h"

#include "api/cli/dispatch.h"
#include "engine_commands.h"

int engine_main(int argc, char **argv)
{
    return dispatch(commands, argc, argv);
}
