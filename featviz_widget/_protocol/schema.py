"""All that the page is told. js/protocol.ts is generated from this file, with its comments: run `make bundle`.

An array is annotated with the types that it can arrive as.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias, TypedDict

from .._arrays import Array


class Steps(TypedDict):
    steps: Annotated[Array, "Int16Array"]  # the least stands for NaN
    step: float


Column: TypeAlias = Annotated[Array | Steps, "Float32Array | Float64Array"]  # the page expands steps as they arrive
Codes: TypeAlias = Annotated[Array, "Uint8Array | Uint16Array | Uint32Array"]  # the number of names means none
SignedCodes: TypeAlias = Annotated[Array, "Int32Array"]  # -1 means none
Bytes: TypeAlias = Annotated[Array, "Uint8Array"]
Positions: TypeAlias = Annotated[Array, "Uint32Array"]
Interval: TypeAlias = tuple[float, float]
Limits: TypeAlias = tuple[Interval, Interval]
Camera: TypeAlias = tuple[float, float]  # turn and tilt


class EncodedRows(TypedDict):
    encoding: Literal["positions", "bits"]
    bytes: Bytes


class ImagePreviews(TypedDict):
    kind: Literal["image"]
    shape: tuple[int, int, int]  # height, width and channels
    pixels: Bytes


class TablePreviews(TypedDict):
    kind: Literal["table"]
    names: list[str]
    columns: list[Column | list[str]]
    more: int  # how many columns are left out


class TextPreviews(TypedDict):
    kind: Literal["text"]
    texts: list[str]


class NoPreviews(TypedDict):
    kind: Literal["none"]


Previews: TypeAlias = ImagePreviews | TablePreviews | TextPreviews | NoPreviews


class Planes(TypedDict):
    columns: list[tuple[int, str]]  # the number and the title of each that a slice can be drawn on
    principal: bool


class RowMarks(TypedDict):
    data: str  # what a file of edits knows its rows by
    index: list[tuple[str, list[str] | None]]  # each level's name and texts; null where those are the positions


class Result(TypedDict):
    scope: str  # which rows, epoch and layer it is about


Input: TypeAlias = Literal["labels", "drops", "confirmations", "threshold", "epoch"]


class Finding(Result):
    reads: list[Input]  # it is out of date once one of these changes


class Topics(Finding):
    codes: Codes
    names: list[str]  # of each topic, and then of each broad one
    broad: list[int]  # for each topic, the broad one that it is part of; empty if the topics are few
    typical: list[int]  # a row for each name


class RowsMessage(TypedDict):
    count: int
    positions: Positions | Column | None  # of a sample's rows in the full data
    height: int
    areWords: bool  # each is shown marked in its sentence
    heldOut: Bytes | None
    audited: Bytes | None  # once there is such a mask, only these and the held-out rows with given labels judge
    notes: Sequence[str]
    remarks: Sequence[str]  # those of the notes that ask nothing of the user
    outputs: list[str]
    boundary: bool  # the plot is of the input space
    planes: Planes | None
    redraws: bool  # a model is there to draw the newest epoch's mesh for any zoom
    previewKind: str
    previews: Previews | None  # of every row, when they fit the budget
    squareSide: int | None  # the rows could be shown as pictures of this size
    firstAdded: int | None  # the rows from this one on came after the view was made
    before: Codes | Column | None  # in a diff, the first model's predictions
    marks: RowMarks | None  # of every row, in an offline page
    topics: Topics | None  # likewise


class Classes(TypedDict):
    kind: Literal["classes"]
    names: Sequence[str]
    codes: Codes
    modelCount: int  # the model has no output for the classes from this one on
    slots: Codes  # each class's place in the palette
    sentences: Codes | None  # of each word, if the classes tag entities


class Targets(TypedDict):
    kind: Literal["targets"]
    name: str
    values: Column


Labels: TypeAlias = Classes | Targets  # as they were given


class Edits(TypedDict):
    relabelled: EncodedRows
    values: Codes | Column  # one for each of those rows
    dropped: EncodedRows
    confirmed: EncodedRows
    touched: bool  # a frame's own scores may be out of date


class Decision(TypedDict):
    value: float | None  # a class code or a target
    dropped: bool
    confirmed: bool


class RowChange(TypedDict):
    row: int
    was: Decision
    now: Decision


class Step(TypedDict):
    id: str
    name: str
    output: int
    review: str | None  # the one that it was made in
    place: int  # of its row in that review
    change: RowChange | None  # null for several rows: the page then waits for the kernel to take it back


class History(TypedDict):
    done: list[Step]  # the next to be taken back is last
    undone: list[Step]  # likewise
    place: int  # in the open review
    heard: dict[str, int]  # by page, the number of its last action that is included


class Review(TypedDict):
    id: str
    output: int
    rows: Positions
    labels: Codes | Column  # when it began
    proposals: Codes | Column | None  # without them, the prediction is proposed
    doubted: int  # how many of the first rows look wrong
    purpose: Literal["check", "teach", "audit"]


class ReviewMessage(TypedDict):
    review: Review | None


class Offer(TypedDict):
    rows: int
    groups: int
    time: float  # in seconds since 1970


class JournalMessage(TypedDict):
    offer: Offer | None  # what an earlier view of the same data left
    unchecked: bool  # there may be an offer, which the kernel works out when it is asked to
    problem: str | None  # why the edits are not backed up


class Regions(TypedDict):
    kind: Literal["regions"]  # the highest affine score wins; the first wins a tie
    classes: list[int]
    slopes: list[list[float]]
    offsets: list[float]
    softmax: bool


class Cells(TypedDict):
    kind: Literal["cells"]  # likewise, in two dimensions, with any number for a class
    classes: SignedCodes
    slopes: Column  # two for each cell
    offsets: Column


class Lanes(TypedDict):
    kind: Literal["lanes"]
    classes: list[int]  # from the top


class Mesh(TypedDict):
    kind: Literal["mesh"]  # a square grid's nodes, row by row from the bottom left, as runs of equal nodes
    window: Limits
    size: int
    starts: Positions
    runs: SignedCodes | Column
    certainty: Bytes | None  # a coarser square
    nearness: Bytes  # likewise


class Bare(TypedDict):
    kind: Literal["values", "blank", "plain"]


Background: TypeAlias = Regions | Cells | Lanes | Mesh | Bare


class Tag(TypedDict):
    text: str
    exact: bool


class ClassNames(TypedDict):
    classes: SignedCodes  # largest crowd first
    x: Column
    y: Column


class Frame(TypedDict):
    serial: int
    columns: list[Column]  # two in a flat layout, and in a large 2D frame of three classes or more; otherwise three
    predicted: Codes | Column | None  # null where the first column tells
    confidence: Column | None
    background: Background
    bounds: Sequence[Interval]
    titles: Sequence[str]
    odds: str | None  # the title of a probability scale along the first axis
    caption: str
    details: Sequence[str]
    notes: Sequence[str]
    scores: list[tuple[str, float]]
    tag: Tag | None
    unmatched: Bytes | None  # 1 where a row's prediction is not the one behind it
    levels: list[list[str] | None] | None  # the names along each categorical axis
    names: ClassNames | None


class AddedRows(TypedDict):
    sentences: Codes | None
    start: int  # the first of these added rows. Any other message that ends before them is continued with them
    count: int
    position: int  # that row's, in the full data
    group: str | None
    output: int
    labels: Codes | Column
    colours: Codes | Column | None  # under the kernel's colouring, unless that is sent again for all the rows
    frame: Frame | None  # of these rows, under the serial of the one that it continues
    previews: Previews | None


class AddedMessage(TypedDict):
    batches: list[AddedRows]  # the latest alone: a page that has missed some asks for everything again


class ClassChange(TypedDict):
    name: str
    before: float  # the accuracy, or a regression's mean absolute error
    after: float


class Changes(TypedDict):
    classes: list[ClassChange]  # worst first
    before: float
    after: float
    chance: float
    scope: str  # the rows that these are of
    asGiven: tuple[float, float] | None  # before and after, without the edits of those rows


class ChangesMessage(TypedDict):
    changes: Changes | None


class ComparisonMessage(TypedDict):
    names: list[str]
    linked: list[str]  # the settings that the views share
    disagreements: EncodedRows | None  # null where predictions cannot be compared


class Mode(TypedDict):
    mode: str
    label: str
    hint: str
    dims: list[int]  # those that it can be drawn in


class Layout(TypedDict):
    mode: str
    name: str
    modes: list[Mode]
    pair: tuple[int, int] | None
    output: int
    plane: tuple[int, int] | None
    through: int | None
    isMap: bool
    embedding: str | None  # the space of the map and of the analyses; null is the head's features
    regions: bool | None  # null where there can be none
    predicts: bool
    thresholdScale: str | None  # across is the "logit", or the "difference" 2p - 1; null allows no threshold
    attributes: bool  # a model is there to say what it used
    tries: bool  # a model is there to run on a changed row
    teaches: bool  # there are classes to give, and no model of the caller's
    probes: bool  # a network is there whose layers can be probed
    embedsText: bool  # a typed text can be compared with the rows
    topics: bool | None  # whether a map names them, unless the user has chosen; null if it cannot


class Epoch(TypedDict):
    number: int
    serial: int | None  # of its frame; null if it was not recorded in this layout
    diverged: bool
    metrics: list[tuple[str, float | None]]


class FrameMessage(TypedDict):
    frame: Frame
    layout: Layout
    epochs: list[Epoch]
    unit: str


class Settings(TypedDict):
    limits: Limits | None
    hidden: Sequence[int | str]  # class codes, "train" and "test"
    epoch: int | None
    dims: int
    camera: Camera
    fade: bool
    thumbnails: bool
    topics: bool | None
    threshold: float | None
    color_by: str
    palette: list[tuple[int, int]]  # class codes, and the user's own colours as 0xRRGGBB


class Group(EncodedRows):
    name: str
    size: int


class Groups(TypedDict):
    groups: list[Group]
    count: int  # how many rows the view had then


class Colours(TypedDict):
    key: str
    title: str
    values: Column | None  # with neither values nor codes, the page works it out
    names: list[str] | None
    codes: Codes | None


class ColoursMessage(TypedDict):
    current: Colours
    choices: list[tuple[str, str]]  # keys and titles


class Ranking(Finding):
    rows: list[int]
    scores: list[float]
    likelier: list[float] | None  # class codes or targets
    doubted: int  # with likelier classes, how many of the first rows look wrong


class Noise(TypedDict):
    size: int
    error: float | None


class Cluster(Noise):
    name: str
    mix: list[tuple[str, int]]
    typical: int


class Clusters(Finding):
    codes: Codes
    table: list[Cluster]
    noise: Noise | None


class Probes(Finding):
    layers: list[str]
    accuracy: list[float]
    control: list[float]


class FeatureEffect(TypedDict):
    name: str
    level: str | None
    isDate: bool  # its numbers are years
    range: Interval | None  # where the two sides differ most
    shares: tuple[float, float]  # with that trait, inside and outside
    histogram: tuple[list[float], list[float]] | None  # likewise


class Explanation(Result):
    against: str
    errors: tuple[float | None, float | None]  # inside and outside
    standsOut: bool
    traits: list[FeatureEffect]  # those that stand out
    images: ImagePreviews | None  # the mean, then the difference


class WeakSpot(EncodedRows):
    rule: str
    size: int
    errors: tuple[float, float]  # inside and elsewhere


class WeakSpots(Finding):
    summary: str
    spots: list[WeakSpot]


class Duplicates(Finding):
    summary: str
    pairs: Positions  # two for each
    marks: Bytes  # the sum of 1 for exact, 2 for a leak and 4 for a conflict


class DriftGroup(EncodedRows):
    name: str
    size: int


class Drift(Result):
    summary: str
    differs: bool
    moved: str  # the first few columns that did
    groups: list[DriftGroup]


class WholeRow(TypedDict):
    image: str | None  # a data URL
    text: str | None
    fields: list[tuple[str, str | float | None]]
    more: int  # how many columns are left out
    tokens: list[tuple[str, float]] | None  # the likeliest to come next, from a generative model


class Attribution(Result):
    of: str
    method: str
    isEstimate: bool
    gap: float
    heat: ImagePreviews | None
    words: list[tuple[str, float]] | None  # the whole text, in pieces
    bars: list[tuple[str, float]] | None  # the largest


class Bin(EncodedRows):
    predicted: float
    observed: float
    size: int


class ReportGroup(EncodedRows):
    name: str
    size: int
    uncertain: bool  # it has few rows
    figures: list[tuple[float | None, float | None, float | None]]  # for each measure: its value and its interval


class Report(Result):
    auc: float | None
    by: str | None
    columns: list[str]  # that the rows can be divided by
    measures: list[str]
    groups: list[ReportGroup]  # the largest; with no column, one of all the rows
    more: int  # how many groups are left out
    bins: list[Bin]  # of the calibration
    curve: list[tuple[float, float, float]] | None  # thresholds, each with its precision and its recall


class ThresholdChoice(TypedDict):
    threshold: float
    summary: str


class Cell(TypedDict):
    name: str
    value: str  # as it would be typed; empty for a gap
    levels: list[str] | None
    isText: bool


class Ghost(TypedDict):
    coords: list[float | None]
    prediction: float  # a class code or a value
    confidence: float | None
    isOnBackground: bool  # not so off a slice


class Ghosts(TypedDict):
    row: int  # that they are changed copies of
    serial: int  # of the frame that they are placed in
    ghosts: list[Ghost]


class Counterfactuals(Ghosts):
    summary: str
    described: list[str]
    changes: list[dict[str, str]]  # from a column to its new value, as it would be typed


class Found(TypedDict):
    count: int
    selection: EncodedRows | None  # null if it was left as it was


class Answers(TypedDict, total=False):
    previews: Previews
    row: WholeRow
    attribution: Attribution
    report: Report
    choose_threshold: ThresholdChoice
    cells: list[Cell]
    what_if: Ghosts
    counterfactuals: Counterfactuals
    find: Found
    act: None
    marks: RowMarks
    journal: None
    outliers: Ranking
    label_issues: Ranking
    novelty: Ranking
    similar: Ranking
    probe: Probes
    probe_view: object  # the traits of a view with no kernel
    topics: Topics | None
    teach: str | None  # the id of the review that it opened
    audit: str | None
    new_class: int  # its code
    rename_class: None
    set_group: None
    clusters: Clusters
    weak_spots: WeakSpots
    duplicates: Duplicates
    drift: Drift  # of the added rows
    explain: Explanation
    rows_like: Found
    mesh: Mesh | None
    frames: list[Frame]
    layers: list[str | None]  # in order, with null for what the head reads
    lay_out: None
    show_pictures: None
    resend: None
    brush: None
    save_group: None
    rename_group: None
    delete_group: None


class Progress(TypedDict):
    task: str  # a step towards the answer that the page waits for
    share: float
