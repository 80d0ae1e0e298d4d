"""What a task's parameters are given: a range of numbers, a data set, or a table of one's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import depdata
from autograder.authoring.schema import DataSet, OwnTable, Range, validated
from autograder.errors import CourseError
from depdata.checks.inputs import PROPORTION_SAMPLED, SIMULATED, build, pack_table, short_name

MAX_PACKED_CHARACTERS = 1_000_000
FEWEST_CLUSTERS = 5  # four fifths of fewer would be nearly always the same sample


@dataclass(frozen=True)
class Parameter:
    """One parameter of a task's function."""

    stored: dict[str, Any]  # as in depdata.checks.inputs, or {example, low, high}
    packed: str = ""  # an own table, for the setup cell
    csv: str = ""  # an own table with no `cluster`, as version 0.1 would have stored it

    @property
    def example(self) -> Any:
        """The argument that the lesson itself uses."""
        return self.stored.get("example", self.stored)

    @property
    def is_number(self) -> bool:
        return "low" in self.stored

    def draw(self, seed: int) -> Any:
        """The argument that this seed gives."""
        if not self.is_number:
            return {**self.stored, "seed": seed}
        low, high = self.stored["low"], self.stored["high"]
        if isinstance(low, int) and isinstance(high, int):
            return low + seed % (high - low + 1)
        return float(f"{low + (high - low) * seed / 2**32:.5g}")

    def sampling(self, name: str) -> str:
        """A sentence that tells the learner how the table is sampled, if it is."""
        part = "a random " + str(self.stored.get("sample", f"{PROPORTION_SAMPLED:.0%}"))
        if cluster := self.stored.get("cluster"):
            return (
                f"`{name}` is cut down to {part} of the values of `{cluster}`, with all their rows."
            )
        is_own = "table" in self.stored or "csv" in self.stored
        return f"`{name}` is cut down to {part} of its rows." if is_own else ""


def read_parameter(name: str, given: object, folder: Path) -> Parameter:
    """What an entry of `inputs` describes. Files are looked for in `folder`."""
    where = f"the input `{name}`"
    if given in SIMULATED:
        given = {"data": given}
    if isinstance(given, dict) and "file" in given:
        return _own_table(validated(OwnTable, given, where), folder)
    if isinstance(given, dict) and "data" in given:
        return _data_set(validated(DataSet, given, where), where)
    if isinstance(given, dict) and set(given) & set(Range.model_fields):
        return Parameter(validated(Range, given, where).model_dump())
    raise CourseError(
        f"`inputs` must say what `{name}` is: {', '.join(SIMULATED)}, a range such as "
        "{example: 5, low: 1, high: 20}, a data set such as {data: ohio, cluster: child}, or a "
        "table such as {file: pupils.csv, labels: [school], numbers: [score], cluster: school}."
    )


def _data_set(given: DataSet, where: str) -> Parameter:
    names = [name.removeprefix("load_") for name in dir(depdata) if name.startswith("load_")]
    if given.data not in names:
        raise CourseError(f"{where} names `{given.data}`, which is not one of: {', '.join(names)}.")
    if not given.cluster and given.data not in SIMULATED:
        raise CourseError(f"{where} needs `cluster`, the column by which the table is sampled.")
    return Parameter(given.model_dump(exclude_defaults=True))


def _own_table(given: OwnTable, folder: Path) -> Parameter:
    if not (folder / given.file).is_file():
        raise CourseError(f"there is no file {given.file} beside the solution file.")
    labels = given.labels
    if given.cluster and given.cluster not in labels + given.numbers:
        labels = [given.cluster, *labels]
    try:
        table = depdata.read_columns(
            folder / given.file,
            given.numbers,
            labels,
            given.missing,
            given.decimal,
            sheet=given.sheet,
        )
    except ValueError as error:
        raise CourseError(f"{given.file} cannot be read as a table: {error}") from error
    csv = table.to_csv(index=False, float_format="%.15g", lineterminator="\n")
    whole = [name for name in given.numbers if table[name].mod(1).eq(0).all()]
    packed = pack_table(table.astype({n: "int64" for n in whole if table[n].abs().max() < 2**53}))
    if len(packed) > MAX_PACKED_CHARACTERS:
        raise CourseError(
            f"{given.file} would add over {MAX_PACKED_CHARACTERS // 1000:,} kB to each notebook. "
            "Name fewer of its columns, or keep fewer of its rows."
        )
    stored = {"table": short_name(packed)}
    if given.cluster:
        sampling = given.model_dump(include={"cluster", "sample"}, exclude_defaults=True)
        return Parameter(stored | sampling, packed)
    # With no `cluster`, it is the label with the most values, such as a person's id.
    counts = table[[name for name in labels if table[name].notna().all()]].nunique()
    if len(counts) and counts.max() >= FEWEST_CLUSTERS:
        stored["cluster"] = counts.idxmax()
    return Parameter(stored, packed, csv)


def check_clusters(name: str, parameter: Parameter) -> None:
    """Refuse a `cluster` by which a table cannot be sampled."""
    if not (cluster := parameter.stored.get("cluster")):
        return
    table = build(parameter.stored)
    if cluster not in table:
        problem = f"is not one of its columns: {', '.join(table)}"
    elif empty := table[cluster].isna().sum():
        problem = f"is empty in {empty} of its rows. Fill them in, or delete those rows"
    elif (count := table[cluster].nunique()) < FEWEST_CLUSTERS:
        problem = f"has only {count} values. Sampling needs at least {FEWEST_CLUSTERS} clusters"
    elif parameter.stored.get("sample", 0) >= count:
        problem = f"has {count} values, so `sample` must be fewer"
    else:
        return
    raise CourseError(f"the cluster of `{name}`, `{cluster}`, {problem}.")
