"""The pasted formats that facts are read from."""

from knowledge.reading import (
    amd_names,
    answers,
    collect_env,
    columns,
    containers,
    device_lines,
    gfx_targets,
    gpu_names,
    launch,
    materials,
    nvidia_smi,
    paths,
    platforms,
    rocm_tools,
    stack_packages,
    systems,
    toolchain,
    versions,
)

# The more particular a format, the earlier: a version belongs to the first reader that takes it.
READERS = (
    *(answers, nvidia_smi, rocm_tools, toolchain, collect_env, device_lines, containers, stack_packages, paths),
    *(columns, versions, gfx_targets, gpu_names, amd_names, systems, platforms, launch, materials),
)
