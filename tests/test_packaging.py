import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ["optimizers", "studies", "service"]


def test_a_wheel_holds_every_file_and_works_beside_a_users_optimizers_py(tmp_path):
    source, site, project = tmp_path / "source", tmp_path / "site", tmp_path / "project"
    for package in PACKAGES:
        shutil.copytree(
            ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = {p.relative_to(source) for name in PACKAGES for p in (source / name).rglob("*.*")}
    build = f"from setuptools import build_meta; build_meta.build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {p.relative_to(site / "halfstep") for p in (site / "halfstep").rglob("*.*")} == files

    project.mkdir()
    (project / "optimizers.py").write_text("raise SystemExit('the wrong optimizers')")
    environment = {**os.environ, "PYTHONPATH": str(site), "HALFSTEP_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "halfstep.service.cli", "tune", "rosenbrock", "--json"]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout)["outcome"] == "edge_found"
