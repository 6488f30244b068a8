sunward_part(process models)
