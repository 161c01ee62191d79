"""Distribution: standalone sgd.py, the README, the wheel and the notebook."""

import json
import pydoc
import re
import shutil
import sys

import pytest
from conftest import README, ROOT, require_module, run_command
from pytest import approx

import sgd

STANDALONE_SCRIPT = """
import csv, json, sys
import sgd
rows = list(csv.DictReader(open(sys.argv[1])))
points = sgd.extract_features(rows[:5000])
integers = [1, 2]
sgd.update(integers, {"features": [1, 3]}, 1, 1, 0)
print(json.dumps([
    sgd.submission(points),
    sgd.train([{"features": [1, 2], "label": 1}] * 3, 2, 1, 0),
    integers + [sgd.logistic(0), sgd.accuracy([{"label": 1}] * 2, [0, 1])],
]))
"""

FIRST_EXAMPLE = re.search(r"```python\n(.*?)```", README, re.S)[1]
PIP_INSTALL = [sys.executable, "-m", "pip", "install"]
PIP_INSTALL += ["--no-build-isolation", "--no-index"]


def test_sgd_standalone_gives_same_models_on_python2_and_3(python2, tmp_path):
    shutil.copy(ROOT / "sgd.py", tmp_path)
    python2_results, python3_results = [
        json.loads(
            run_command(
                python, "-c", STANDALONE_SCRIPT, ROOT / "adult.data", cwd=tmp_path
            ).stdout
        )
        for python in (python2, sys.executable)
    ]
    assert python2_results[0] == approx(python3_results[0], abs=1e-9)
    expected = sgd.train([{"features": [1.0, 2.0], "label": True}] * 3, 2, 1.0, 0.0)
    assert python2_results[1] == approx(expected, abs=1e-9) == python3_results[1]
    assert python2_results[2] == python3_results[2] == [2, 5, 0.5, 0.5]


@pytest.fixture(scope="module")
def grader_result(tmp_path_factory):
    return run_command(
        sys.executable, ROOT / "test.py", cwd=tmp_path_factory.mktemp("empty")
    )


def test_grader_bundled_sgd_scores_100_on_python2_and_3(grader_result, python2):
    assert (grader_result.returncode, grader_result.stderr) == (0, "")
    assert grader_result.stdout.startswith(f"Grading {ROOT / 'sgd.py'}\n")
    *report_lines, last_line = grader_result.stdout.splitlines()
    assert report_lines[-1] == "Total: 100/100"
    assert "2.7, where 1 / 2 is 0" in last_line
    assert run_command(python2, "test.py").stdout.splitlines() == report_lines


def test_readme_report_and_first_example_match_output(grader_result):
    stale_message = (
        "stale: paste what `python test.py` and the first example print in README.md"
    )
    assert grader_result.stdout.partition("\n")[2] in README, stale_message
    actual = run_command(sys.executable, "-c", FIRST_EXAMPLE).stdout.split()
    assert actual == re.findall(r"print.*  # (\S+)", FIRST_EXAMPLE) != [], stale_message


def test_readme_mentions_every_function_in_help():
    function_names = re.findall(r"(?m)^    (\w+)\(", pydoc.plaintext.document(sgd))
    assert {"train", "near", "load_weights"} <= set(function_names)
    missing_names = [
        name for name in function_names if not re.search(rf"[`.]{name}\b", README)
    ]
    assert missing_names == []


def test_readme_experiment_matches_output():
    experiment = re.findall(r"(?s)```python\n(.*?)```", README)[1]
    result = run_command(sys.executable, "-c", FIRST_EXAMPLE + experiment)
    assert result.returncode == 0, result.stderr
    output = result.stdout.partition("\n")[2]
    assert output and output in README, "stale: paste what the second example prints"


def test_wheel_outside_checkout_runs_example(tmp_path):
    require_module("hatchling")
    result = run_command(*PIP_INSTALL, "--target", tmp_path, ROOT)
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in tmp_path.glob("*.py")) == ["data.py", "sgd.py"]
    checkout_result, installed_result = [
        run_command(sys.executable, "-c", FIRST_EXAMPLE, cwd=directory)
        for directory in (ROOT, tmp_path)
    ]
    assert installed_result.stdout == checkout_result.stdout != ""


def test_editable_install_in_other_directory_imports_examples(tmp_path):
    require_module("hatchling"), require_module("editables")
    result = run_command(*PIP_INSTALL, "--target", tmp_path / "site", "-e", ROOT)
    assert result.returncode == 0, result.stderr
    setup = "import site; site.addsitedir('site')\n"
    imports = "from examples.experiments import compare, explain\n"
    result = run_command(
        sys.executable, "-c", setup + imports + FIRST_EXAMPLE, cwd=tmp_path
    )
    expected = run_command(sys.executable, "-c", FIRST_EXAMPLE).stdout
    assert result.stdout == expected != "", result.stderr


def test_notebook_cells_run_twice_match_saved_output():
    nbclient, nbformat = require_module("nbclient"), require_module("nbformat")
    require_module("ipykernel"), require_module("matplotlib")
    path = ROOT / "examples/walkthrough.ipynb"
    saved, executed = [nbformat.read(path, 4) for _ in range(2)]
    code_cells = [cell for cell in saved.cells if cell.cell_type == "code"]
    executed.cells = [
        nbformat.v4.new_code_cell(cell.source) for cell in code_cells for _ in range(2)
    ]
    resources = {"metadata": {"path": ROOT / "examples"}}
    nbclient.NotebookClient(executed, resources=resources).execute()

    def collect_output(cells):
        outputs = [output for cell in cells for output in cell.outputs]
        printed = [o.text for o in outputs if o.get("name") == "stdout"]
        results = [o for o in outputs if o.output_type == "execute_result"]
        return "".join(printed + [o.data["text/plain"] for o in results])

    stale_message = "stale: run `jupyter execute --inplace examples/walkthrough.ipynb`"
    first_output = collect_output(executed.cells[::2])
    assert first_output == collect_output(executed.cells[1::2]) != ""
    assert first_output == collect_output(code_cells), stale_message
