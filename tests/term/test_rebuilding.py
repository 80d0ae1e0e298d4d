"""What `update` does after each kind of edit."""

import pytest

from autograder import api
from autograder.authoring import building, rebuild
from autograder.authoring.solution import read_solution
from autograder.course.files import read_json, write_json
from autograder.course.rubric import Rubric
from autograder.errors import CourseError
from depdata.checks import inputs
from depdata.checks.keys import pack
from tests.support.commandline import run
from tests.support.own_activity import WITHOUT_MISTAKES
from tests.support.small_class import Heard, edit

ROWS = "school,score,secret\n" + "".join(f"1.{n % 12},{n * n % 97 / 7:.2f},x\n" for n in range(60))


def keys(term, activity="sums"):
    return [test.key for test in Rubric.load(term.course, activity).tests]


def released(term, activity="sums"):
    return term.course.release(activity).read_text("utf-8")


def add_table_task(term, file="q.csv", text=WITHOUT_MISTAKES):
    (term.course.solutions / file).parent.mkdir(exist_ok=True)
    (term.course.solutions / file).write_text(ROWS.replace(",", "\t") if "tsv" in file else ROWS)
    (term.course.solutions / "schools.md").write_text(text.replace("pupils.csv", file))
    assert api.update(term.course) == ["schools"]


def test_points_prose_comments_and_hints_are_changed_without_running_anything(term, monkeypatch):
    edit(term.solution, "points: 3", "points: 3\nmistakes: [{hint: Old., body: return 3 * x}]")
    api.update(term.course)
    before = keys(term)
    monkeypatch.setattr(building, "complete_keys", None)
    for old, new in [
        ("points: 3", "points: 4"),
        ("Double a number.", "Double it."),
        ("return 2 * x", "return 2*x  # twice"),
        ("title: Doubling", "title: Twice"),
        ("Old.", "New."),
    ]:
        edit(term.solution, old, new)
    assert api.update(term.course) == ["sums"]
    after = keys(term)
    assert [(k.arguments, k.expected) for k in after] == [(k.arguments, k.expected) for k in before]
    assert (after[0].title, after[0].mistakes[-1].hint) == ("Twice", "New.")
    assert "Double it." in released(term) and "(4 points)" in released(term)
    assert api.update(term.course) == []


def test_only_the_task_that_changed_is_drawn_and_it_keeps_its_data(term):
    before, heard = keys(term), Heard()
    edit(term.solution, "return 2 * x", "return 3 * x")
    api.update(term.course, progress=heard)
    after = keys(term)
    assert heard.counts == [(0, 1), (1, 1)]
    assert after[0].arguments == before[0].arguments and after[1] == before[1]
    assert after[0].expected == [[3.0 * x for [x] in after[0].arguments]]


def test_a_library_that_moves_the_last_decimals_makes_no_task_another_version(term, monkeypatch):
    edit(term.solution, "# Sums", "---\nself_check: form\n---\n# Sums")
    edit(term.solution, "return x * x", "return x * x + getattr(math, 'drift', 0)")
    api.update(term.course)
    assert term.grade({"ann/a.ipynb": term.work(squared="x")}) == {"ann": 3}
    before = keys(term)[1].expected
    monkeypatch.setattr("math.drift", 1e-4, raising=False)
    monkeypatch.setattr(rebuild, "version", lambda _: "a later statsmodels")
    assert term.grade() == {"ann": 3}
    assert keys(term)[1].expected != before


def test_a_new_secret_draws_new_hidden_data_and_releases_the_same_text(term):
    before, text = keys(term), Rubric.load(term.course, "sums").release.cells
    term.course.secret.write_text("another")
    api.update(term.course)
    assert keys(term)[0].arguments != before[0].arguments
    assert [c.source for c in Rubric.load(term.course, "sums").release.cells] == [
        c.source for c in text
    ]


@pytest.mark.parametrize("file", ["data/q.csv", "q.tsv", "q.CSV"])
def test_an_edited_data_file_of_any_spelling_is_rebuilt(term, file):
    add_table_task(term, file)
    before = keys(term, "schools")
    edit(term.course.solutions / file, "0.14", "50.14")
    assert api.update(term.course) == ["schools"]
    assert keys(term, "schools") != before
    assert [path.name for path in term.course.release("schools").parent.iterdir()] == [
        "schools.ipynb"
    ]


def test_a_file_that_the_setup_cell_reads_is_released_and_reaches_the_grader(term):
    reads = "import pandas as pd\nraw = pd.read_csv('data/q.csv')"
    add_table_task(term, "data/q.csv", WITHOUT_MISTAKES.replace("import pandas as pd", reads))
    copy = term.course.release("schools").parent / "data" / "q.csv"
    assert copy.read_text() == ROWS
    answer = (
        "def mean_score(pupils):\n    assert len(raw) == 60 and pupils.school.nunique() == 10\n"
    )
    answer += "    return pupils.groupby('school').score.mean().mean()"
    term.grade({"ann/schools.ipynb": term.work("schools", last=answer)})
    assert term.scores("schools") == {"ann": 2}

    edit(term.course.solutions / "schools.md", reads, "import pandas as pd")
    api.update(term.course)
    assert not copy.exists()


def test_a_table_that_the_first_release_sampled_by_rows_keeps_its_rows_until_it_gets_a_cluster(
    term,
):
    add_table_task(term)
    path, [key] = term.course.solutions / "schools.md", keys(term, "schools")
    [task] = read_solution(path).tasks
    as_released = {"csv": task.inputs["pupils"].csv, "seed": key.arguments[0][0]["seed"]}
    source = read_json(term.course.source("schools"))
    old_test = f'hidden_test(globals(), "{pack(vars(key) | {"arguments": [[as_released]]})}")'
    source["cells"][-1]["source"] = old_test
    write_json(term.course.source("schools"), source)

    def table_after(old, new):
        edit(path, old, new)
        api.update(term.course)
        [[argument]] = keys(term, "schools")[0].arguments
        return inputs.build(argument)

    assert table_after("points: 2", "points: 3").equals(inputs.build(as_released))
    by_clusters = table_after("[score]}", "[score], cluster: school}")
    assert by_clusters.groupby("school").size().tolist() == [5] * 10


def test_a_file_in_source_is_released_and_withdrawn(term):
    notes = term.course.source("sums").with_name("notes.txt")
    for text in "one", "two":
        notes.write_text(text)
        assert api.update(term.course) == ["sums"]
        assert term.course.release("sums").with_name("notes.txt").read_text() == text
    notes.unlink()
    api.update(term.course)
    assert not term.course.release("sums").with_name("notes.txt").exists()


def test_an_upgrade_rebuilds_on_the_same_data_but_spares_a_notebook_edited_by_hand(
    term, monkeypatch
):
    before, heard = keys(term), Heard()
    monkeypatch.setattr(rebuild, "version", lambda _: "newer")
    api.update(term.course, progress=heard)
    assert heard.counts[-1] == (2, 2) and keys(term) == before

    source = read_json(term.course.source("sums"))
    source["cells"][0]["source"] = "# My own title"
    write_json(term.course.source("sums"), source)
    monkeypatch.setattr(rebuild, "version", lambda _: "newest")
    api.update(term.course, progress=heard)
    assert "My own title" in released(term) and "your own edits" in heard.said[-1]


def test_links_lead_to_the_courses_book_or_else_to_the_front_matters(term):
    text = term.solution.read_text().replace("Double a number.", "[Read](book/a.html)")
    term.solution.write_text(f"---\nbook: https://old.example/\n---\n{text}")
    api.update(term.course)
    assert "(https://old.example/book/a.html)" in released(term)
    term.settings('book = "https://new.example/course"')
    assert api.update(term.course) == ["sums"]
    assert "(https://new.example/course/book/a.html)" in released(term)
    assert "old.example" not in released(term)


def test_a_plain_script_can_build_several_activities(term):
    for name in "more", "most":
        text = term.solution.read_text().replace("doubled", f"{name}_doubled")
        term.solution.with_stem(name).write_text(text)
    script = term.folder / "script.py"
    script.write_text("import sys\nfrom autograder import api\nprint(api.update(sys.argv[1]))")
    assert run("python", script, term.course.root, timeout=600).stdout == "['more', 'most']\n"


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("points: 3", "points: 3\npoints: 4", "gives `points` twice"),
        (
            "points: 3",
            "points: 3\nright: [{note: A., body: return x + x, note: B.}]",
            "`note` twice",
        ),
        (
            "Double a number.",
            '```{code-cell}\nself_check.passed("doubled", "halved")\n```',
            "halved",
        ),
    ],
)
def test_a_slip_that_still_builds_is_pointed_out(term, old, new, says):
    heard = Heard()
    edit(term.solution, old, new)
    api.update(term.course, progress=heard)
    [said] = heard.said
    assert said.startswith("sums.md: ") and says in said


def test_a_question_that_runs_on_from_the_model_answer_is_pointed_out(term):
    text = term.solution.read_text()
    task = text[text.index("Double a number.") : text.index("Square")].replace("doubled", "twice")
    for between, count in ("\n", 1), ("\n+++\n", 0):
        heard = Heard()
        term.solution.write_text(text + between + task)
        api.update(term.course, progress=heard)
        assert ["no question for twice" in said for said in heard.said] == [True] * count


@pytest.mark.parametrize("name", ["more.md.txt", "more.MD"])
def test_a_solution_file_with_another_ending_is_not_passed_over_in_silence(term, name):
    heard = Heard()
    term.solution.with_name(name).write_text(term.solution.read_text())
    assert api.update(term.course, progress=heard) == []
    assert heard.said == [f"solutions/{name} is left out, as it does not end in .md."]


def test_a_faulty_edit_leaves_the_release_as_it_was(term):
    before = released(term)
    edit(term.solution, "points: 3", "points: three")
    edit(term.solution, "points: 5", "pionts: 5")
    with pytest.raises(CourseError, match=r"(?s)doubled.*must be a number.*squared.*`pionts`"):
        api.update(term.course)
    assert released(term) == before


@pytest.mark.parametrize("name", ["sums.ipynb.bak", "sums-Copy1.ipynb", "old [1]/notes.txt"])
def test_a_copy_of_the_source_notebook_is_never_released(term, name):
    source, heard = term.course.source("sums"), Heard()
    assert term.grade({"ann/a.ipynb": term.work()}) == {"ann": 8}
    (copy := source.parent / name).parent.mkdir(exist_ok=True)
    copy.write_bytes(source.read_bytes())
    source.with_name(".sums.ipynb.swp").write_bytes(source.read_bytes())
    source.with_name("notes.txt").write_text("For the class.")
    api.update(term.course, progress=heard)
    release = term.course.release("sums").parent
    assert {path.name for path in release.rglob("*")} == {"sums.ipynb", "notes.txt"}
    assert any(f"{name} is not released" in said for said in heard.said)
    copy.unlink()
    source.with_name("notes.txt").unlink()
    assert term.grade() == {"ann": 8}
    assert [path.name for path in release.rglob("*")] == ["sums.ipynb"]


def test_a_copy_that_formgrader_released_is_taken_back(term):
    source = term.course.source("sums")
    source.copy(source.with_stem("sums-Copy1"))
    run("nbgrader", "generate_assignment", "sums", "--force", cwd=term.course.root)
    api.update(term.course)
    assert [path.name for path in term.course.release("sums").parent.iterdir()] == ["sums.ipynb"]
    with term.gradebook() as book:
        assert book.find_assignment("sums").max_score == 8


def test_a_synced_drives_copy_of_a_solution_takes_nobodys_work(term):
    work, copy = term.work(), term.solution.with_stem("sums-LAPTOP")
    copy.write_bytes(term.solution.read_bytes())
    edit(term.solution, "Double a number.", "Double it.")
    with pytest.raises(CourseError, match="sums-LAPTOP.md has the title of sums.md"):
        term.grade({"ann/sums.ipynb": work})
    copy.unlink()
    assert term.grade({"ann/sums.ipynb": work}) == {"ann": 8}
