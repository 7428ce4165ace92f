"""Reports which parts of the watched files run. `mod.rs` describes the files that it reads and writes.

A watched module is compiled with a call before each statement, so all other code runs at full speed. A watched file
that is not imported, such as the main script, is traced line by line instead.
"""

from __future__ import annotations

import _ast
import builtins
import mmap
import os
import sys
from importlib.machinery import SourceFileLoader

# Importing `typing` or `ast` would slow every start, and could hide a module of the app that has the same name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    # First line, first column, last line and the column after the end.
    Span = list[int]

FOLDER = os.path.dirname(__file__)
HOOK = "__proofloop_ran__"

with open(os.path.join(FOLDER, "watched"), "rb") as listing:
    WATCHED = {os.path.realpath(os.fsdecode(path)): index for index, path in enumerate(listing.read().split(b"\0"))}
with open(os.path.join(FOLDER, "round"), "rb") as counter:
    ROUND = mmap.mmap(counter.fileno(), 0, access=mmap.ACCESS_READ)
NAMES = {os.path.basename(path) for path in WATCHED}

# The file and the spans of each statement that has a call before it.
statements: dict[int, tuple[int, list[Span]]] = {}
# The last round in which a statement, or a line of a file, was reported.
reported: dict[object, bytes] = {}
traced: dict[str, int] = {}


def start() -> None:
    setattr(builtins, HOOK, statement_ran)
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    sys.addaudithook(audit)


def watched_index(path: str) -> int | None:
    is_candidate = path.endswith(".py") and os.path.basename(path) in NAMES
    return WATCHED.get(os.path.realpath(path)) if is_candidate else None


def report(file: int, state: str, spans: list[Span]) -> None:
    try:
        # Opened each time, because a server may close descriptors that it does not know and reuse their numbers.
        log = os.open(os.path.join(FOLDER, "log"), os.O_WRONLY | os.O_APPEND)
        try:
            os.write(log, f'{{"spans": {{"file": {file}, "{state}": {spans}}}}}\n'.encode())
        finally:
            os.close(log)
    except Exception:
        pass


def statement_ran(number: int) -> None:
    if reported.get(number) != ROUND[:]:
        reported[number] = ROUND[:]
        file, spans = statements[number]
        report(file, "ran", spans)


def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
    file = watched_index(os.fspath(loader.path)) if type(loader) is SourceFileLoader else None
    if file is not None:
        try:
            tree: Any = compile(loader.get_data(loader.path), loader.path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
            spans: list[Span] = []
            add_calls(tree, file, spans)
            code: CodeType = compile(tree, loader.path, "exec", dont_inherit=True)
            report(file, "code", spans)
            return code
        except Exception:
            pass  # The usual way raises the error again, if it is the app's.
    return super(SourceFileLoader, loader).get_code(name)


def add_calls(node: Any, file: int, all_spans: list[Span]) -> None:
    """Puts a call before each statement below `node`, and adds the statements' spans to `all_spans`."""
    for block in blocks(node):
        rewritten: list[Any] = []
        calls: list[Any] = []
        for statement in block:
            spans = own_spans(statement)
            all_spans.extend(spans)
            number = id(spans)
            statements[number] = (file, spans)
            calls.append(call_before(statement, number))
            add_calls(statement, file, all_spans)
            if not must_come_first(statement, block):
                rewritten.extend(calls)
                calls.clear()
            rewritten.append(statement)
        block[:] = rewritten + calls


def blocks(node: Any) -> list[list[Any]]:
    """The lists of statements that are directly inside `node`, in the order of the text."""
    clauses = [*getattr(node, "handlers", []), *getattr(node, "cases", [])]
    found = [getattr(node, "body", []), *(clause.body for clause in clauses)]
    return [*found, getattr(node, "orelse", []), getattr(node, "finalbody", [])]


def own_spans(statement: Any) -> list[Span]:
    """The statement's text without that of the statements inside it."""
    edges = [beginning(statement)]
    for block in filter(None, blocks(statement)):
        edges += [beginning(block[0]), [block[-1].end_lineno, block[-1].end_col_offset]]
    edges.append([statement.end_lineno, statement.end_col_offset])
    return [edges[at] + edges[at + 1] for at in range(0, len(edges), 2)]


def beginning(statement: Any) -> list[int]:
    first = min([statement, *getattr(statement, "decorator_list", [])], key=lambda node: node.lineno)
    return [first.lineno, statement.col_offset]


def must_come_first(statement: Any, block: list[Any]) -> bool:
    if isinstance(statement, _ast.ImportFrom):
        return statement.module == "__future__"
    may_be_docstring = isinstance(statement, _ast.Expr) and isinstance(statement.value, _ast.Constant)
    return may_be_docstring and statement is block[0]


def call_before(statement: Any, number: int) -> Any:
    place = {name: getattr(statement, name) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset")}
    call = _ast.Call(_ast.Name(HOOK, _ast.Load(), **place), [_ast.Constant(number, **place)], [], **place)
    return _ast.Expr(call, **place)


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec":
        try:
            trace_if_watched(arguments[0])
        except Exception:
            pass


def trace_if_watched(code: CodeType) -> None:
    file = watched_index(code.co_filename)
    # A debugger or a coverage tool that is there first stays.
    if file is None or HOOK in code.co_names or sys.gettrace() not in (None, trace):
        return
    import threading

    traced[code.co_filename] = file
    threading.settrace(trace)
    sys.settrace(trace)
    report(file, "code", [[line, 0, line + 1, 0] for line in lines_with_code(code)])


def lines_with_code(code: CodeType) -> set[int]:
    """Empty before Python 3.10, so that no line is said not to have run."""
    lines = {line for _, _, line in code.co_lines() if line} if hasattr(code, "co_lines") else set()
    return lines.union(*(lines_with_code(inner) for inner in code.co_consts if isinstance(inner, type(code))))


# The default keeps it working while the interpreter clears this module at its end.
def trace(frame: FrameType, event: str, _: object, traced: dict[str, int] = traced) -> Any:
    file = traced.get(frame.f_code.co_filename)
    if file is None:
        return None
    line = frame.f_lineno
    if event == "line" and line and reported.get((file, line)) != ROUND[:]:
        reported[file, line] = ROUND[:]
        report(file, "ran", [[line, 0, line + 1, 0]])
    return trace
