sunward_part(world sql formats)
