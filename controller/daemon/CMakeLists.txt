sunward_part(daemon world core sql simulated stores libvirt_driver)
