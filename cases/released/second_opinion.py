"""Runs a laid-out case's journeys in Playwright."""
import json
import subprocess
from pathlib import Path

PEER = Path(__file__).resolve().parent.parent / "peer/peer"
STEP_MS = 15000


def failures(project: Path, *more: Path) -> dict[str, str]:
    """Runs the project's journeys and those in the further folders, and says why each failed one did."""
    places = [f"--journeys={place}" for place in (project / "acceptance", *more)]
    peer = subprocess.run([str(PEER), str(project), "--jobs=1", f"--timeout={STEP_MS}", *places],
                          capture_output=True, text=True)
    if peer.returncode not in (0, 1) or not peer.stdout:
        raise ValueError(f"the peer could not run: {peer.stderr[-2000:]}")
    return {it["name"]: f"step {it['step']}: {it['error']!r}" for it in json.loads(peer.stdout)["journeys"] if not it["passed"]}
