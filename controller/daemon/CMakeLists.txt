sunward_part(daemon world core metering sql simulated stores libvirt_driver slurm_driver)
