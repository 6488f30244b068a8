sunward_part(power web)
