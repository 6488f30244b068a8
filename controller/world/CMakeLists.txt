sunward_part(world sql feeds ticker)
