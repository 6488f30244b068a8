sunward_part(power process web)
