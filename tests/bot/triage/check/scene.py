"""The project, the report and the sources of the checks' tests."""

FILES = {
    "pyproject.toml": '[project]\nname = "tunekit"\ndependencies = ["transformers>=4.45,<4.52", "house-kernels"]\n'
    '[project.scripts]\ntunekit = "tunekit.cli:main"\n',
    "requirements.txt": "numpy\n",
    "tunekit/__init__.py": "class Tuner:\n    def __init__(self, batch_size=1, trust_remote_code=False): ...\n",
    "tunekit/cli.py": 'FLAGS = "--batch-size --model --no-graphs --skip-tls-check --trust-remote-code -ngl"\n'
    "TUNEKIT_FUSED = 1\n"
    'os.remove("stale.lock")\n',
    "examples/sft.py": "",
    "CMakeLists.txt": "option(TK_CUDA OFF)\nadd_executable(tk-server main.cpp)\n",
    "docs/install.md": "# Install\n\n```sh\nsudo sysctl -w vm.max_map_count=262144\n```\n",
}
LATER = {"tunekit/new.py": 'FLAG = "--paged-adam"\n'}
REPORT = """Training stops at once. tunekit==0.4.2
```
GPU 0: NVIDIA GeForce RTX 5090
Nvidia driver version: 575.51.03
transformers==4.51.3
RuntimeError: CUDA error: no kernel image is available for execution on the device
See https://pytorch.org/docs/stable/notes/cuda.html#environment-variables
```
"""
THREAD = "https://github.com/acme/tunekit/issues/812"
FILE = "https://github.com/acme/tunekit/blob/0a1b2c3/tunekit/cli.py"
OFFERED = (f"{THREAD}#issuecomment-5", f"{FILE}#L1-L2")
