"""Reads the entities of Terraform configurations."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from serinus.spec import syntax
from serinus.spec.faults import ConfigError, Problem
from serinus.spec.files import TERRAFORM, VARIABLES, read_text
from serinus.spec.iac import hcl
from serinus.spec.iac.expressions import Scope
from serinus.spec.iac.folders import Folder, Folders, names_in, source_of
from serinus.spec.iac.modules import Module
from serinus.spec.iac.resources import entity
from serinus.spec.iac.values import Budget, TooLarge, mistake
from serinus.spec.located import Located

Found = Iterator[Located | Problem]
_NEVER = 2**31 - 1


def read(files: Sequence[Path], variable_files: Sequence[Path]) -> list[Located | Problem]:
    """The resources of the files. Each is read with the rest of its folder, as Terraform would."""
    with _no_full_collections():
        return list(_read(files, variable_files))


@contextmanager
def _no_full_collections() -> Iterator[None]:
    """Each would walk the whole syntax tree, which lives to the end. Young garbage still goes."""
    before = gc.get_threshold()
    if before[2] == _NEVER:  # another thread is reading, and will put the caller's setting back
        yield
        return
    gc.set_threshold(*before[:2], _NEVER)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _read(files: Sequence[Path], variable_files: Sequence[Path]) -> Found:
    folders = Folders()
    wanted: dict[Folder, set[str]] = {}
    for file in files:
        folder = folders.at(file.parent)
        wanted.setdefault(folder, set()).add(file.name)
        if str(folder.path / file.name) not in folder.texts:  # hidden, replaced or unreadable
            try:
                text = read_text(file)
                if file.name.startswith("."):
                    folder.texts[str(folder.path / file.name)] = text
            except ConfigError as error:
                yield from error.problems
    # A module's defaults say nothing of what its caller asks for.
    calls = {
        (folder, first)
        for folder, names in wanted.items()
        for call in folder.calls
        if Path(call.file).name in names and (first := folders.called(folder, call))
    }
    families = {first: {first, *folders.below(first)} for first in {first for _, first in calls}}
    called = set().union(*(families[to] for folder, to in calls if folder not in families[to]))
    taken: set[str] = set()
    for folder, names in wanted.items():
        if folder not in called:
            own = [*_automatic(folder.path), *variable_files]
            spare = [] if variable_files else _spare(folder.path, own)
            yield from _root(folders, folder, own, spare, names, taken)


def read_alone(text: str, name: str, variable_files: Sequence[Path]) -> Found:
    """For text that is in no folder."""
    folder = Folder(Path(), {name: text})
    return _root(Folders(), folder, variable_files, (), {Path(name).name}, set())


def _automatic(folder: Path) -> list[Path]:
    names = [name for name in names_in(folder) if name.endswith(VARIABLES)]
    first = [name for name in names if name.startswith("terraform.tfvars")]
    return [folder / name for name in (*first, *(n for n in names if ".auto.tfvars" in n))]


def _spare(folder: Path, automatic: list[Path]) -> Iterator[Path]:
    """Files such as prod.tfvars or env/prod.tfvars, which Terraform reads only if it is told to."""
    _, inner, _ = next(os.walk(folder), ("", [], []))
    for place in (folder, *(folder / name for name in sorted(inner) if name[0] != ".")):
        names = names_in(place)
        if place is folder or not any(name.endswith(TERRAFORM) for name in names):
            found = (place / name for name in names if name.endswith(VARIABLES))
            yield from (path for path in found if path not in automatic)


def _doubtful_defaults(module: Module, spare: Iterable[Path]) -> Iterator[Problem]:
    """A default is not what was applied, if Terraform was given another value."""
    setters = {name: f"TF_VAR_{name}" for name in module.defaulted if os.getenv(f"TF_VAR_{name}")}
    for file in spare if module.defaulted else ():
        with suppress(ConfigError):
            for name in module.defaulted & hcl.parse(read_text(file), str(file)).attributes.keys():
                setters.setdefault(name, str(file))
    for name, setter in sorted(setters.items()):
        at = module.folder.blocks["variable", name]
        message = f"its default is used, though {setter} sets it"
        fix = "pass the .tfvars file that you apply with"
        yield Problem(at.file, at.line, f"var.{name}", message, fix, "warning")


def _root(
    folders: Folders,
    folder: Folder,
    variable_files: Sequence[Path],
    spare: Iterable[Path],
    names: set[str],
    taken: set[str],
) -> Found:
    family = [folder, *folders.below(folder)]
    for caller in family:
        yield from _unseen_modules(folders, caller)
    if not folders.matters(folder):
        return
    budget = Budget()
    try:
        module = Module(folder, folders, budget, _inputs(variable_files, budget))
        found = list(module.instances(lambda block: Path(block.file).name in names))
        found += _doubtful_defaults(module, spare)
    except ConfigError as error:
        found = [*error.problems]
    except (TooLarge, RecursionError) as error:
        message, fix = error.args if isinstance(error, TooLarge) else syntax.TOO_DEEP
        found = [Problem(os.fspath(folder.path), None, "", f"the configuration {message}", fix)]
    # With a file unread, any value might be another.
    if faults := [fault for each in family if folders.matters(each) for fault in each.faults]:
        yield from faults
        return
    for each in found:
        if isinstance(each, Problem):
            yield each
        else:
            documents, problems = entity(*each, "hcl", taken)
            yield from documents
            yield from problems


def _inputs(files: Sequence[Path], budget: Budget) -> dict[str, Callable[[], Any]]:
    def refuse(_: str) -> Any:
        raise mistake("is set in a .tfvars file, which takes only constants")

    scope = Scope(refuse, refuse, budget)
    return {
        name: partial(scope.value, attribute.expression)
        for file in files
        for name, attribute in hcl.parse(read_text(file), str(file)).attributes.items()
    }


def _unseen_modules(folders: Folders, caller: Folder) -> Iterator[Problem]:
    for call in caller.calls:
        child = folders.called(caller, call)
        suspect = re.search("(?i)ocean.?cd", source_of(call)) or (child and folders.matters(caller))
        if suspect and not (child and child.texts):
            message = "its source is not a folder here, so its resources are not read"
            fix = "pass the output of `terraform show -json`"
            yield Problem(call.file, call.line, f"module.{call.labels[0]}", message, fix, "warning")
