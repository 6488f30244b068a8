sunward_part(core scheduler)
