"""A draft as a diff of the user's files."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from pathlib import Path

from refimpl.oracle.repair.code import Draft, as_written, code_of, lines_of, place_in
from refimpl.oracle.report.rendering import named
from refimpl.runner.scratch import relative
from refimpl.runner.source import locate


def to_show(draft: Draft) -> str:
    """The changed lines of each file or cell, with one more on either side."""
    shown = []
    for filename in draft:
        before = as_written(filename).removesuffix("\n") + "\n"
        hunks = "".join(list(_diff("", before, _edited(filename, draft, before), context=1))[2:])
        for line, hunk in re.findall(r"@@ -(\d+).*\n((?:[^@].*\n)+)", hunks):
            rows = [row for row in hunk.splitlines() if not row.startswith("\\")]
            margin = min(len(row[1:]) - len(row[1:].lstrip()) for row in rows if row[1:].strip())
            shown.append(f"@@ {named(place_in(filename, int(line)))}")
            shown += (f"{row[0]} {row[1 + margin :]}" for row in rows)
    return "\n".join(shown)


def to_apply(draft: Draft) -> str:
    """A unified diff of the files as they are saved. That of a notebook changes its JSON."""
    files = defaultdict[Path, dict[int | None, str]](dict)
    for filename in draft:
        place = locate(filename, 1)
        files[place.path][place.cell] = filename
    diffs: list[str] = []
    for path, cells in files.items():
        filename = next(iter(cells.values()))
        saved = path.read_bytes().decode(errors="replace") if path.is_file() else None
        if saved is not None and path.suffix.lower() == ".ipynb":
            after = _notebook(saved, cells, draft)
        else:
            after = _edited(filename, draft, saved := saved or as_written(filename))
        diffs += _diff(str(relative(path)), saved, after, context=3)
    return "".join(diffs)


def without(draft: Draft, base: Draft) -> Draft:
    """What the draft has changed in `base`, done to the original."""
    texts = {}
    for filename in (name for name in draft if draft[name] != base.get(name)):
        text, old, new = (
            code_of(filename, {}).text,
            *(code_of(filename, x).lines for x in (base, draft)),
        )
        for _, i, j, k, m in (
            x for x in SequenceMatcher(None, old, new).get_opcodes() if x[0] != "equal"
        ):
            above = old[i - 1 : i] * (i == j)  # which says where a new line goes
            text = text.replace("".join(above + old[i:j]), "".join(above + new[k:m]), 1)
        texts[filename] = text
    return texts


def _edited(filename: str, draft: Draft, saved: str) -> str:
    """The draft, with each line that it leaves alone exactly as it was saved."""
    old, new, kept = code_of(filename, {}).lines, lines_of(draft[filename]), lines_of(saved)
    ending = "\r\n" if "\r\n" in saved else "\n"
    lines = []
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += kept[i:j] if tag == "equal" else [x.replace("\n", ending) for x in new[k:m]]
    text = "".join(line if line.endswith("\n") else line + ending for line in lines)
    return text if saved.endswith("\n") else text.removesuffix(ending)


def _notebook(saved: str, cells: dict[int | None, str], draft: Draft) -> str:
    """Only the `source` of the edited cells is written anew."""
    notebook, decoder, at = json.loads(saved.lstrip("\ufeff")), json.JSONDecoder(), 0
    for number, cell in enumerate(notebook["cells"], 1):
        for key in re.compile(r'(\r?\n[ \t]*)?"source"\s*:\s*').finditer(saved, at):
            source, at = decoder.raw_decode(saved, key.end())
            if source == cell.get("source"):
                break
        if number in cells:
            text = _edited(cells[number], draft, "".join(source))
            gap = re.split(r'(?=")', saved[key.end() + 1 : at])[0]
            items = (json.dumps(line, ensure_ascii=saved.isascii()) for line in lines_of(text))
            new = f"[{gap}{f',{gap}'.join(items)}{key[1] or ''}]"
            new = json.dumps(text) if isinstance(source, str) else new
            saved, at = saved[: key.end()] + new + saved[at:], key.end() + len(new)
    return saved


def _diff(name: str, before: str, after: str, context: int) -> Iterator[str]:
    name += "\t" * (" " in name)  # which tells `patch` where the name ends
    for line in unified_diff(lines_of(before), lines_of(after), name, name, n=context):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
