sunward_part(simulator core simulated formats)
