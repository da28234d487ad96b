"""Run every speed benchmark, each in a process of its own: `python -m benchmarks`. It wants a quiet machine."""

import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.common import publish

machine = {"system": f"{platform.system()} {platform.machine()}", "cores": os.cpu_count()}
machine |= {"memory GiB": round(psutil.virtual_memory().total / 2**30), "Python": platform.python_version()}
publish("machine", pd.DataFrame([machine | {name: version(name) for name in ("numpy", "pandas", "numba", "torch")}]))
one_thread = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
for module in sorted(Path(__file__).parent.glob("*_speed.py")):
    subprocess.run([sys.executable, "-m", f"benchmarks.{module.stem}"], env=one_thread, check=True)
