sunward_part(daemon core sql simulated stores libvirt_driver)
