sunward_part(core scheduler lbalancer)
