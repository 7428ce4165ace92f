"""Reads scenarios, lays out their broken copies, and asks Playwright what a copy does."""
import json
import shutil
import subprocess
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEER = Path(__file__).resolve().parent / "peer" / "peer"
Table = dict[str, Any]


@dataclass
class Scenario:
    name: str
    spec: Table
    project: Path
    oracle: Path | None

    def broken_copy(self, folder: Path) -> Path:
        shutil.copytree(self.project, folder, symlinks=True)
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
        apply_edits(folder, self.spec.get("inject", []))
        return folder


def load(paths: Iterable[Path]) -> list[Scenario]:
    files = [f for p in paths for f in (sorted(p.glob("*.toml")) if p.is_dir() else [p])]
    found = []
    for file in files:
        spec = tomllib.loads(file.read_text())
        oracle = (file.parent / spec["oracle"]).resolve() if "oracle" in spec else None
        found.append(Scenario(file.stem, spec, (file.parent / spec["project"]).resolve(), oracle))
    return found


def apply_edits(root: Path, edits: list[Table]) -> None:
    for edit in edits:
        file = root / edit["file"]
        before, find = file.read_bytes(), edit["find"].encode()
        if before.count(find) != 1:
            raise ValueError(f"{edit['file']}: {edit['find']!r} occurs {before.count(find)} times")
        file.write_bytes(before.replace(find, edit["replace"].encode()))


def playwright(project: Path, journeys: Path | None = None, timeout_ms: int | None = None) -> Table:
    """The peer's report on the project's own journeys, or on the given ones."""
    command: list[Any] = [PEER, project]
    command += ["--journeys", journeys] if journeys else []
    command += ["--timeout", str(timeout_ms)] if timeout_ms else []
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        return {"passed": 0, "total": 1, "journeys": [{"name": "start", "passed": False, "error": done.stderr[-300:]}]}
    report: Table = json.loads(done.stdout)
    return report


def green(report: Table) -> bool:
    return bool(report["passed"] == report["total"])
