"""Answers the requests of stencilbench.

A request has `command` (list, check or translate), `root` (the folder of --gt4py), `select`, `default`
(all, any or benchmarks: what no selector selects), `strict` (whether a description that does not fit is
an error), `calls` (files of descriptions), `step` (only what a time step calls) and `precision`. In place of
selectors, `cases` may give the facts of case files. The reply has `error` if the request as a whole is bad, and
otherwise `warnings`, `programs`, and `absent`: the benchmarks that are described but not found.

The command `uses` takes `gone`, the names and former files of programs. Its reply has `uses`: for each, a place that
still needs it, or "".
"""

import textwrap
from pathlib import Path
from typing import Any

from ..describing.library import Known
from ..errors import UserError, suggestion
from ..inference.call import Call
from ..inference.kept_values import narrow_writes
from ..inference.settling import CaseFacts, fit_to_case, settle, supply_nlev
from ..inlining.operators import read_operator
from ..inlining.program import read_program
from ..inlining.signature import read_signature
from ..printing.stencil_text import assumed_names, skeleton, stencil_text
from ..resolving.catalog import Catalog, Entry, with_ids
from ..resolving.statics import PRECISIONS, Trace
from ..stack import deep_stack
from .excerpts import sources_of
from .remaining_uses import remaining_uses
from .selection import Selector, checked_file, checked_folder, select, select_step
from .session import Listing, Session, too_deep

PROTOCOL = 1
MOST_SKELETONS = 3

Json = dict[str, Any]


@deep_stack()
def answer(request: Json) -> Json:
    """Returns the reply to a request."""
    try:
        if request.get("protocol") != PROTOCOL:
            raise UserError("the program and its folder python/ are from different releases")
        precision = request.get("precision") or "double"
        if precision not in PRECISIONS:
            raise UserError(f"the precision must be one of {', '.join(PRECISIONS)}")
        root = checked_folder(request.get("root"))
        if root and request.get("command") == "uses":
            return {"protocol": PROTOCOL, "uses": remaining_uses(root, request["gone"])}
        session = Session(precision, root, [Path(name).absolute() for name in request.get("calls", [])])
        programs = (_cases if request.get("cases") else _selected)(session, root, request)
    except UserError as error:
        return {"protocol": PROTOCOL, "error": str(error)}
    reported = {program.get("error") for program in programs if request["command"] != "list"}
    mistakes = map(str, session.broken.values())
    warnings = [*(text for text in mistakes if text not in reported), *session.warnings]
    warnings = list(dict.fromkeys(warnings))
    return {"protocol": PROTOCOL, "warnings": warnings, "programs": programs, "absent": session.absent_benchmarks}


def _selected(session: Session, root: Path | None, request: Json) -> list[Json]:
    texts, default = request.get("select") or [], request.get("default", "all")
    listings = select_step(session, root, texts) if request.get("step") else select(session, root, texts, default)
    replies = [_described(listing) for listing in listings]
    incomplete: list[tuple[Entry, Call]] = []
    for listing, reply in zip(listings, replies, strict=True):
        entry, misfit = listing.entry, listing.known.misfit
        session.warnings += [] if entry.error else map(str, listing.known.gone)
        if request["command"] == "list":
            session.warnings += [str(entry.error or misfit)] if entry.error or misfit else []
        elif misfit and not entry.error and request.get("strict", True):
            reply["error"] = str(misfit)
        elif call := _translate(session, entry, Known() if misfit else listing.known, reply):
            if misfit:
                session.warnings.append(f"{misfit}\nGoing on without it.")
                reply["variants"] = _variants(Listing(entry, Known(), call.variants, {"default"}))
            if any(argument.is_assumed for argument in call.scalars):
                incomplete.append((entry, call))
    session.warnings += _assumptions(incomplete) if request["command"] == "translate" else []
    session.warnings += _unused_files(session, listings)
    return replies


def _translate(session: Session, entry: Entry, known: Known, reply: Json, case: CaseFacts | None = None) -> Call | None:
    """Puts a program's text, or its error, into its reply."""
    if entry.error or not entry.function:
        reply["error"] = str(entry.error)
        return None
    entry.statics.trace = Trace()
    try:
        entry.statics.check_is_final(entry.name, entry.function)
        if entry.function.kind == "program":
            program = read_program(entry.function, entry.statics, read_signature(entry.function, entry.statics))
        else:
            program = read_operator(entry.function, entry.statics, case.scalars if case else None)
        session.interference_in(entry.statics).check(entry.path)
        reply["parameters"] = list(program.parameters)
        narrow_writes(program)
        if case:
            supply_nlev(program, case)
        call = settle(program, known)
        if case:
            fit_to_case(call, case)
        reply["text"] = stencil_text(call)
        reply["assumed"] = assumed_names(call)
    except UserError as error:
        reply["error"] = str(error.at(entry.function.scope.source.place(entry.function.node)))
    except RecursionError:
        reply["error"] = str(too_deep(entry))
    else:
        return call
    finally:
        reply["sources"] = sources_of(entry, known)
    return None


def _assumptions(incomplete: list[tuple[Entry, Call]]) -> list[str]:
    if len(incomplete) > MOST_SKELETONS:
        names = ", ".join(entry.id for entry, _ in incomplete[:MOST_SKELETONS])
        return [
            f"{len(incomplete)} programs use assumed values for scalars that no description gives "
            f"({names}, ...). Select one alone to get a description to fill in."
        ]
    return [
        f"no description gives {', '.join(a.node.text for a in call.scalars if a.is_assumed)} for "
        f"'{entry.id}', so values are assumed. To set them, save this as "
        f"{entry.path.with_suffix('.calls')} and edit it:\n\n"
        + textwrap.indent(skeleton(call, entry.module), "  ")
        + "\n"
        for entry, call in incomplete
    ]


def _unused_files(session: Session, listings: list[Listing]) -> list[str]:
    used = {section.place for listing in listings for section in session.sections_for(listing.entry)}
    return [
        f"--calls {path}: it describes none of the selected programs"
        for path, sections in session.library.given.items()
        if not any(s.alias or s.place in used for s in sections)
    ]


def _described(listing: Listing) -> Json:
    entry = listing.entry
    return {
        "id": entry.id,
        "name": entry.name,
        "module": entry.module,
        "file": str(entry.path),
        "line": entry.line,
        "benchmark": any(variant.is_benchmark for variant in listing.variants),
        "described": listing.known.own is not None,
        "variants": _variants(listing),
    }


def _variants(listing: Listing) -> list[Json]:
    return [
        {
            "name": variant.name,
            "selected": variant.name in listing.selected,
            "calls_per_step": variant.calls_per_step,
        }
        for variant in listing.variants
    ]


def _cases(session: Session, root: Path | None, request: Json) -> list[Json]:
    names = {case["program"] for case in request["cases"]}
    files = [Selector.parse(text).file for text in request.get("select") or []]
    paths = list(dict.fromkeys(checked_file(file) for file in files if file))
    entries = _named(session, session.programs, root, paths, names)
    names -= {entry.name for entry in entries}
    entries += _named(session, session.operators, root, paths, names) if names else []
    return [_case(session, case, entries, root) for case in request["cases"]]


def _named(session: Session, catalog: Catalog, root: Path | None, paths: list[Path], names: set[str]) -> list[Entry]:
    entries = catalog.in_folder(root, session.statics_for(root), names.__contains__) if root else []
    for path in paths:
        entries = [entry for entry in entries if entry.path != path]
        entries += catalog.in_file(path, session.statics_for(path.parent), names.__contains__)
    return with_ids(entries)


def _case(session: Session, case: Json, entries: list[Entry], root: Path | None) -> Json:
    name, module = case["program"], case.get("module") or ""
    reply: Json = {"id": name, "name": name, "module": module, "file": "", "line": 0}
    reply |= {"benchmark": False, "described": False}
    reply["variants"] = [{"name": "default", "selected": True, "calls_per_step": None}]
    named = [entry for entry in entries if entry.name == name]
    ending = tuple(module.split("."))
    # A program that has moved to another module is still found, if there is only one.
    found = [e for e in named if e.path.with_suffix("").parts[-len(ending) :] == ending] or named
    if len(found) != 1:
        others = session.programs.in_folder(root, session.statics_for(root), bool) if root else []
        advice = suggestion(name, [entry.name for entry in others if entry.name != name])
        cause = f"there is no GT4Py program '{name}' in {root or 'the selected files'}{advice}"
        if found:
            modules = ", ".join(entry.module for entry in found)
            cause = f"the attribute 'module' must say which '{name}' is meant: {modules}"
        return reply | {"error": f"{case.get('file', 'case')}: {cause}"}
    entry = found[0]
    reply |= {"id": entry.id, "module": entry.module, "file": str(entry.path), "line": entry.line}
    # The file holds all that a description would give, but it may leave out fields that are only an index.
    described = session.listing(entry).known.facts
    absent = described.keys() - case.get("variables", described)
    known = Known(facts={name: described[name] for name in absent if described[name][0].kind == "index"})
    _translate(session, entry, known, reply, CaseFacts(case["nlev"], case.get("levels", {}), case.get("scalars", {})))
    return reply
