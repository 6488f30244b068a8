sunward_part(daemon core sql simulated libvirt_driver)
