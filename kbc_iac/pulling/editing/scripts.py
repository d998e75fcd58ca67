"""Changes the statements of a code file, and keeps the layout between them."""

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.pulling.drafts import Script
from kbc_iac.syntax.code.split_script import ScriptFile, split_script


def with_elements(file: ScriptFile, wanted: Script) -> ScriptFile:
    """Falls back on a freshly joined file where an edit in place would split differently."""
    old = split_script(file.text, wanted.dialect, split=file.split)
    new = split_script(wanted.joined.text, wanted.dialect, split=wanted.joined.split)
    spans, end = [], 0
    for element in old:
        start = file.text.find(element, end)
        end = start + len(element)
        spans.append((start, end))
    text = file.text
    matcher = Alignment(old, new)
    for verb, first, after, new_first, new_after in reversed(matcher.get_opcodes()):
        if verb != "equal" and spans:
            text = _spliced(text, spans, first, after, new[new_first:new_after])
    is_right = split_script(text, wanted.dialect, split=file.split) == new
    return ScriptFile(text, file.split) if is_right else wanted.joined


def _spliced(text: str, spans: list[tuple[int, int]], first: int, after: int, elements: list[str]) -> str:
    """The text with `elements` in place of those from `first` up to `after`."""
    if after - first == len(elements):
        for (start, end), element in reversed(list(zip(spans[first:after], elements, strict=True))):
            text = text[:start] + element + text[end:]
        return text
    joined = "\n\n".join(elements)
    if first == after:
        at = spans[first - 1][1] if first else spans[0][0]
        return text[:at] + (f"\n\n{joined}" if first else f"{joined}\n\n") + text[at:]
    start, end = spans[first][0], spans[after - 1][1]
    if not elements and after < len(spans):
        end = spans[after][0]
    elif not elements and first:
        start = spans[first - 1][1]
    return text[:start] + joined + text[end:]
