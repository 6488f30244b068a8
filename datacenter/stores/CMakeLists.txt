sunward_part(stores models)
