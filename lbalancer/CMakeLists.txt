sunward_part(lbalancer models)
