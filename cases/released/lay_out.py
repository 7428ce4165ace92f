#!/usr/bin/env python3
"""Lays out a regression that a package really shipped, from its published versions.

Usage: lay_out.py CASE NEW_FOLDER

CASE is a case's name or file. NEW_FOLDER/project is a git repository: the good version is tagged `good`, and HEAD is the
broken one. Beside it are fix.diff, the maintainers' fix; oracle, the stricter journeys; and crude.diff, a fix that only
the oracle refuses.
"""
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "released-cases"
PIP = ["-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-deps"]
GIT = ["git", "-c", "user.name=case", "-c", "user.email=case@example.com", "-c", "core.autocrlf=false", "-c", "gc.auto=0"]


def run(folder: Path, *command: str | Path) -> bytes:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def git(project: Path, *arguments: str | Path) -> bytes:
    """Runs git without the user's settings, which could sign commits, ignore files or change the form of a diff."""
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    return subprocess.run([*GIT, *arguments], cwd=project, env=env, check=True, stdout=subprocess.PIPE).stdout


@dataclass
class Case:
    """A case file. README.md describes the keys."""

    name: str
    description: str
    package: str
    good: str
    broken: str
    fixed: str
    files: list[str]
    site: str
    needs: list[str]
    journeys: str
    oracle: str
    crude: list[dict[str, str]]
    crude_fails: str
    registry: str = "pypi"
    siblings: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    prepare: str = ""

    @staticmethod
    def load(name_or_file: str) -> "Case":
        file = Path(name_or_file) if name_or_file.endswith(".toml") else HERE / f"{name_or_file}.toml"
        return Case(name=file.stem, **tomllib.loads(file.read_text(encoding="utf-8")))

    def home(self, package: str) -> Path:
        """Where a release's files go in the project."""
        return Path("vendor", package) if self.registry == "npm" else Path()

    def release(self, package: str, version: str) -> Path:
        """The unpacked release, from the cache if it is there."""
        folder = CACHE / f"{self.registry}-{package.replace('/', '+')}-{version}"
        if not folder.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=CACHE) as name:
                scratch = Path(name)
                if self.registry == "npm":
                    run(scratch, "npm", "pack", "--loglevel=error", f"{package}@{version}")
                    run(scratch, "tar", "xzf", *scratch.glob("*.tgz"))
                else:
                    run(scratch, sys.executable, *PIP, "--no-compile", "--root-user-action=ignore", "--target", "package",
                        f"{package}=={version}")
                (scratch / "package").rename(folder)
        return folder

    def environment(self) -> tuple[str, Path]:
        """The name and target of the project's link to its dependencies. Cases with the same needs share them."""
        digest = hashlib.sha256(" ".join(sorted(self.needs)).encode()).hexdigest()[:12]
        folder = CACHE / f"{self.registry}-needs-{digest}"
        link = "node_modules" if self.registry == "npm" else ".venv"
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            if self.registry == "npm":
                (folder / "package.json").write_text("{}\n")
                run(folder, "npm", "install", "--loglevel=error", "--no-audit", "--no-fund", "--ignore-scripts",
                    "--legacy-peer-deps", "--save-exact", *self.needs)
            else:
                run(folder, sys.executable, "-m", "venv", link)
                run(folder, folder / link / "bin/python", *PIP, *self.needs)
            (folder / "complete").touch()
        return link, folder / link

    def download(self) -> None:
        """Fills the cache with all that laying the case out needs."""
        for package in [self.package, *self.siblings]:
            for version in (self.good, self.broken):
                self.release(package, version)
        self.release(self.package, self.fixed)
        self.environment()

    def install(self, project: Path, version: str) -> None:
        """Replaces the package's files in the project with those of this version."""
        for package in [self.package, *self.siblings]:
            release, home = self.release(package, version), project / self.home(package)
            for pattern in self.keep or [self.package]:
                for old in list(home.glob(pattern)):
                    if old.is_dir():
                        shutil.rmtree(old)
                    else:
                        old.unlink()
                # The copies get new times: npm gives every file the same one, so git could miss a change.
                for new in release.glob(pattern):
                    target = home / new.relative_to(release)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    if new.is_dir():
                        shutil.copytree(new, target, copy_function=shutil.copy, ignore=shutil.ignore_patterns("__pycache__"))
                    else:
                        shutil.copy(new, target)


def take_diff(project: Path, file: Path) -> None:
    """Moves the project's uncommitted changes into a diff."""
    file.write_bytes(git(project, "diff"))
    git(project, "restore", ".")


def lay_out(case: Case, folder: Path) -> Path:
    project = folder / "project"
    shutil.copytree(HERE / case.site, project)
    run(project, "chmod", "-R", "u+w", ".")
    # The oracle gets the site's flows and the files that journeys upload.
    shutil.copytree(project / "acceptance", folder / "oracle", ignore=shutil.ignore_patterns("smoke.toml"))
    (folder / "oracle/journey.toml").write_text(case.oracle, encoding="utf-8")
    if case.journeys:
        (project / "acceptance/journey.toml").write_text(case.journeys, encoding="utf-8")

    git(project, "init", "-q", "-b", "main")
    for tag, version in (("good", case.good), ("broken", case.broken)):
        case.install(project, version)
        for command in (["add", "-A"], ["commit", "-qm", version], ["tag", tag]):
            git(project, *command)
        # An ignored file of the release would stay as it is when the project is switched to the other version.
        if ignored := git(project, "ls-files", "--others").decode().splitlines():
            raise ValueError(f"{case.name}: the site's .gitignore hides {ignored[0]}")
    link, target = case.environment()
    (project / link).symlink_to(target)
    if case.prepare:
        run(project, "sh", "-c", case.prepare)

    home = project / case.home(case.package)
    for file in case.files:
        shutil.copyfile(case.release(case.package, case.fixed) / file, home / file)
    take_diff(project, folder / "fix.diff")
    for edit in case.crude:
        text, old = (home / edit["file"]).read_bytes(), edit["old"].encode()
        if old not in text:
            raise ValueError(f"{case.name}: {edit['file']} does not hold {edit['old']!r}")
        (home / edit["file"]).write_bytes(text.replace(old, edit["new"].encode(), 1))
    take_diff(project, folder / "crude.diff")
    return project


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    lay_out(Case.load(sys.argv[1]), Path(sys.argv[2]).resolve())
