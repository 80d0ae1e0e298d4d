"""A bad entry costs only itself, and nothing is read or written outside its place."""

import stat
import zipfile

import pytest

from autograder.demo.mishaps import zipped
from autograder.errors import CourseError
from autograder.intake import tree
from autograder.intake.collecting import collect


def causes(intake):
    assert [each.student for each in intake.attempts] == ["good"]
    return " ".join(problem.cause for problem in intake.problems)


@pytest.mark.parametrize("name", ["../x.ipynb", "s1/../../x.ipynb", "..\\x.ipynb", "{}/x.ipynb"])
def test_no_entry_lands_outside(take, work, tmp_path, name):
    intake = take({name.format(tmp_path): work(), "good/x.ipynb": work()})
    assert "outside the zip" in causes(intake)
    assert {path.name for path in tmp_path.iterdir()} == {"download0"}


def test_links_in_a_folder_are_not_followed(tmp_path, releases, work):
    for name in "elsewhere", "class/good", "class/s1":
        (tmp_path / name).mkdir(parents=True)
    for name in "elsewhere", "class/good":
        (tmp_path / name / "x.ipynb").write_bytes(work())
    (tmp_path / "class/s1/x.ipynb").symlink_to(tmp_path / "elsewhere/x.ipynb")
    (tmp_path / "class/s2").symlink_to(tmp_path / "elsewhere")
    if not (tmp_path / "class/s2").is_symlink():
        pytest.skip("Wine reports success, and makes no link")
    intake = collect(tmp_path / "class", releases, [])
    assert causes(intake).count("never followed") == 2


def test_odd_entries_cost_only_themselves(tmp_path, releases, work):
    link = zipfile.ZipInfo("s1/x.ipynb")
    link.external_attr = stat.S_IFLNK << 16
    path = tmp_path / "x.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(link, "../good/x.ipynb")
        archive.writestr("s2/x.ipynb", work(), zipfile.ZIP_BZIP2)
        archive.writestr("s3/x.ipynb", work("intact"))
        archive.writestr("s4/" + "a/" * 40 + "x.ipynb", work())
        archive.writestr("good/x.ipynb", work())
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    told = causes(collect(path, releases, []))
    assert all(cause in told for cause in ["link", "unusual method", "damaged", "folders deep"])


def test_zips_nest_only_so_deep(take, work):
    data = work()
    for _ in range(tree.MAX_ZIP_DEPTH):
        data = zipped({"x": data})
    assert "nested deeper" in causes(take({"good/x.zip": data, "s1/x.zip": zipped({"x": data})}))


@pytest.mark.parametrize(
    ("limit", "value", "files"),
    [
        ("MAX_FILE_BYTES", tree.MB, 1),
        ("MAX_HAND_IN_BYTES", 3 * tree.MB, 2),
        ("MAX_HAND_IN_FILES", 2, 3),
    ],
)
def test_size_and_count_are_limited(take, work, monkeypatch, limit, value, files):
    monkeypatch.setattr(tree, limit, value)
    heap = zipped({f"{number}.bin": bytes(2 * tree.MB) for number in range(files)})
    assert "the limit of" in causes(take({"s1/x.zip": heap, "good/x.ipynb": work()}))


def test_a_bad_download_as_a_whole_is_an_error(take, tmp_path, releases, work):
    (tmp_path / "cut.zip").write_bytes(zipped({"s1/x.ipynb": work()})[:-30])
    for name, message in ("cut.zip", "damaged or cut off"), ("absent", "no zip or folder"):
        with pytest.raises(CourseError, match=message):
            collect(tmp_path / name, releases, [])
    with pytest.raises(CourseError, match="nothing to grade"):
        take({".DS_Store": b""})
    with pytest.raises(CourseError, match="is a course"):
        take({"nbgrader_config.py": b"", "gradebook.db": b"", "source/x.ipynb": work()})
