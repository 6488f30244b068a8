sunward_part(simulated models)
