sunward_part(slurm_driver process PkgConfig::GIO)
include(${PROJECT_SOURCE_DIR}/sql/embed.cmake)
sunward_embed(slurm_driver batch.sh task.sh)
