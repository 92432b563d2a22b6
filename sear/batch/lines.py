"""The types in a line of the record. A line that breaks them is damaged, however well it parses."""

from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import AfterValidator, TypeAdapter
from typing_extensions import TypedDict

from sear.files.strokes import STROKES
from sear.settings.fields import Format


class _Settings(TypedDict, total=False):
    format: Required[Format | None]
    strip_metadata: Required[bool]
    max_megapixels: Required[float]
    quality: int | None
    dry_run: bool


class _Run(TypedDict, total=False):
    recipe: Required[str]
    settings: Required[_Settings]
    number: int
    started: str
    inputs: list[str]
    output: str
    store: str | None
    overwrite: bool


class _Finalist(TypedDict):
    trajectory: list[str]
    gain: float


class _Candidate(TypedDict):
    trajectory: list[str]
    treats: list[str]
    objections: list[str]


class _Item(TypedDict, total=False):
    status: Required[str]
    route: Required[str]
    diagnosis: Required[dict[str, Literal[0, 1, 2, 3, 4]]]
    trajectory: Required[list[str]]
    tool_calls: Required[int]
    seconds: Required[float]
    notes: Required[list[str]]
    confidence: dict[str, float]
    suggested: list[str]
    ranking: list[list[str]]
    chosen: list[str]
    gain: float | None
    change: float | None
    treated: list[str]
    untreated: list[str]
    quality: float | None
    reason: str
    candidates: list[_Candidate]
    finalists: list[_Finalist]
    tried: dict[str, float]
    scorers: list[str]
    episode: str | None
    error: str
    megapixels: float
    estimated_seconds: float


class _Content(TypedDict):
    sha256: str
    stamp: list[int] | None


class _Choice(TypedDict, total=False):
    picked: Required[list[str]]
    strength: Required[int]
    notes: Required[list[str]]
    undo: Required[list[dict[str, Any]]]
    strokes: Annotated[Any, AfterValidator(lambda strokes: STROKES.validate_python(strokes))]


class _Photo(TypedDict):
    run: int
    recipe: str
    source: str
    item: _Item
    name: str | None
    source_content: _Content | None
    output_content: _Content | None
    choice: _Choice | None
    picture: NotRequired[str | None]


class _Companion(TypedDict):
    name: str
    of: str
    sha256: str
    made_from: list[int]


class _Line(TypedDict, total=False):
    run: _Run
    photo: _Photo
    plan: _Photo
    companion: _Companion
    dropped: str
    ended: str


_LINE = TypeAdapter(_Line)


def check(line: object) -> None:
    """Raises ValueError. Fields that are not named here may hold anything."""
    _LINE.validate_python(line, strict=True)
