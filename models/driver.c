#include "models/driver.h"

static int host_of(const Command *command)
{
    if (command->job) {
        /* By its hosts, since a job that waits to be placed again has no pool. */
        return command->job->attempt.shares[0].host;
    }
    return command->migration ? command->migration->from : command->host;
}

static void recall(Driver *const *drivers, const GPtrArray *vms)
{
    for (int kind = 0; kind < DRIVER_KIND_COUNT; kind++) {
        if (drivers[kind] && drivers[kind]->recall) {
            drivers[kind]->recall(drivers[kind], vms);
        }
    }
}

void drivers_carry_out(Driver *const *drivers, const Fleet *fleet, const Command *command)
{
    if (command->kind == COMMAND_RECALL) {
        recall(drivers, command->vms);
        return;
    }
    Driver *driver = drivers[fleet_pool_of(fleet, host_of(command))->driver];
    if (command->kind == COMMAND_START) {
        driver->start(driver, command->job);
    } else if (command->kind == COMMAND_STOP) {
        driver->stop(driver, command->job);
    } else if (command->kind == COMMAND_SAVE) {
        driver->save(driver, command->job);
    } else if (command->kind == COMMAND_RESUME) {
        driver->resume(driver, command->job);
    } else if (command->kind == COMMAND_MOVE) {
        driver->move(driver, command->job);
    } else if (command->kind == COMMAND_THROTTLE) {
        driver->throttle(driver, command->job);
    } else if (command->kind == COMMAND_MIGRATE) {
        driver->migrate(driver, command->migration);
    } else if (command->kind == COMMAND_ABORT) {
        driver->abort(driver, command->migration);
    } else if (command->kind == COMMAND_PURGE) {
        driver->purge(driver, command->migration);
    } else {
        driver->set_power(driver, command->host, command->kind == COMMAND_WAKE);
    }
}
