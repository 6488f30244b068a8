sunward_part(feeds formats web)
