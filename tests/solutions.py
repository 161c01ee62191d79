"""Correct and incorrect solutions, as edits of student.py, and output parsers."""

import csv
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BASE_SOURCE = (ROOT / "tests/student.py").read_text()
HEADER, *DATA_LINES = (ROOT / "adult.data").read_text().splitlines()
GRADER_COMMAND = [sys.executable, ROOT / "test.py"]

# Substrings of student.py that several changes replace
UPDATE_STATEMENT = "model[i] += rate * (delta * x - lam * model[i])"
RANDOM_SAMPLE = "[random.choice(data) for _ in data]"
DECAYED_RATE = "rate / (epoch + 1)"
EXTRA_FEATURES = (
    '[int(row["capital_gain"]) > 5000, row["occupation"] == "Exec-managerial"]'
)

INNER_LOOP_START = "\n        for point in ["
PASS_FEATURE_LIST = {
    "def update(model, point,": "def update(model, features,",
    'enumerate(point["features"])': "enumerate(features)",
    "  update(model, point,": '  update(model, point["features"],',
}


def make_stateful_update(state_expression, step_expression):
    """Return the change for an update that accumulates each gradient g in state[i]."""
    return {
        "import math": "import math\nstate = []",
        "    for epoch": "    state[:] = [0.0] * len(model)\n    for epoch",
        UPDATE_STATEMENT: "g = delta * x - lam * model[i]; "
        f"state[i] = {state_expression}; model[i] += rate * {step_expression}",
    }


# {name: change}. A change maps substrings of student.py to their replacements.
CORRECT_TRAINING = {
    "negated delta": {
        'point["label"] - predict': "-point['label'] + predict",
        "(delta * x": "(-delta * x",
    },
    "no delta parameter": {
        "point, delta, rate": "point, rate",
        "for i, x": "delta = point['label'] - predict(model, point)\n    for i, x",
    },
    "update returns a new model": {
        "    for i, x in": "    model = list(model)\n    for i, x in",
        "model[i])\n": "model[i])\n    return model\n",
        "  update(model": "  model = update(model",
    },
    "doubled lam": {"lam * model": "2 * lam * model"},
    "lam per point": {"+ 1), lam)": "+ 1), lam / len(data))"},
    "unpenalized intercept": {"* model[i])": "* model[i] * (i > 0))"},
    "squared error": {
        "    for i, x in": "    p = predict(model, point)\n    for i, x in",
        "delta * x": "2 * delta * p * (1 - p) * x",
    },
    "in-place shuffle": {RANDOM_SAMPLE: "random.shuffle(data) or data"},
    "weights initialized in train": {
        "= initialize_model(": "= [0.0] * (",
        "def initialize_model": "def unused",
    },
    "the course's L2 norm penalty": {
        "    for i, x in": "    norm = math.sqrt(dot(model, model))\n    for i, x in",
        "lam * model[i]": "lam * model[i] / norm",
    },
    "L2 norm recomputed per weight": {
        "* model[i])": "* model[i] / dot(model, model) ** 0.5)"
    },
    "unpenalized intercept at last index": {
        "* model[i])": "* model[i] * (i < len(model) - 1))"
    },
    "update takes the feature list": PASS_FEATURE_LIST,
    "renamed parameters, passed by keyword": {
        "def update(model, point, delta, rate, lam):": (
            "def update(w, p, e, r, l):\n"
            "    model, point, delta, rate, lam = w, p, e, r, l"
        ),
        "  update(model, point, delta, rate / (epoch + 1), lam)": (
            "  update(p=point, w=model, e=delta, r=rate / (epoch + 1), l=lam)"
        ),
    },
    "shuffle after each epoch": {
        RANDOM_SAMPLE: "data",
        "    return model": "        random.shuffle(data)\n    return model",
    },
    "constant rate": {DECAYED_RATE: "rate"},
    "rate decay per step": {
        "import random": "import random, itertools",
        "    for epoch": "    t = itertools.count(1)\n    for epoch",
        DECAYED_RATE: "rate / next(t)",
    },
    "minimum rate": {DECAYED_RATE: "max(rate / (epoch + 1), 0.005)"},
    "momentum": make_stateful_update("0.9 * state[i] + g", "state[i]"),
    "AdaGrad": make_stateful_update("state[i] + g * g", "g / (state[i] ** 0.5 + 1e-8)"),
    "AdaGrad, initial accumulator 1": make_stateful_update(
        "state[i] + g * g", "g / (state[i] + 1) ** 0.5"
    ),
    "RMSprop": make_stateful_update(
        "0.9 * state[i] + g * g", "g / (state[i] + 1e-8) ** 0.5"
    ),
    "progress interval": {
        "for point in " + RANDOM_SAMPLE: f"for t, point in enumerate({RANDOM_SAMPLE})",
        "delta = point": "t % (len(data) // 100); delta = point",
    },
    "best epoch's weights": {
        "    for epoch": "    history = []\n    for epoch",
        "    return model": (
            "        probabilities = [predict(model, p) for p in data]\n"
            "        score = accuracy(data, probabilities)\n"
            "        history.append((score, -epoch, list(model)))\n"
            "    return max(history)[2]"
        ),
    },
    "averaged weights": {
        "    for epoch": "    history = []\n    for epoch",
        "    return model": (
            "            history.append(list(model))\n"
            "    return [sum(w) / len(history) for w in zip(*history)]"
        ),
    },
    "private random generator": {
        "import random": "import random; random = random.Random(1)"
    },
    "update takes the gradient": {
        "def update(model, point,": "def update(model, gradient,",
        'enumerate(point["features"])': "enumerate(gradient)",
        "(delta * x": "(x",
        "  update(model, point,": (
            '  update(model, [delta * x for x in point["features"]],'
        ),
    },
}
# The same, for changes that need every question to be graded
CORRECT_VARIANTS = {
    "strict threshold": {"p >= 0.5": "p > 0.5"},
    "intercept at last index": {'"features": x,': '"features": x[::-1],'},
    "unscaled features": {
        " / 100.0": "",
        " / 20.0": "",
        "2, 0.05, 0)": "12, 0.002, 0)",
    },
    "mutates rows": {
        'row["income"]': 'row.pop("income")',
        "    points = []": "    points = []\n    random.shuffle(raw)",
    },
    "returns map()": {"    return points": "    return map(dict, points)"},
    "prints output": {"    return model": "    print('trained')\n    return model"},
}
# (change, a regular expression that the grader's message must match)
INCORRECT_TRAINING = [
    ({"model[i] +=": "model[i] -="}, "the step's sign"),
    ({"(delta * x": "(-delta * x"}, "the step's sign"),
    ({"- lam": "+ lam"}, "the penalty's sign"),
    ({" - lam * model[i]": ""}, "lam makes no difference"),
    ({"lam * model[i]": "0.01 * model[i]"}, "lam makes no difference"),
    ({"model[i] +=": "model[i] ="}, "add to each w"),
    ({DECAYED_RATE: "0.05"}, "ignores the rate"),
    ({"range(epochs)": "range(3)"}, "2 epochs .* 2000 calls .* 3000.* once for each"),
    ({"range(epochs)": "range(1, epochs)"}, "3 epochs .* got 2000"),
    ({RANDOM_SAMPLE: "data"}, "file order"),
    ({RANDOM_SAMPLE: "data", **PASS_FEATURE_LIST}, "file order"),
    ({RANDOM_SAMPLE: "data[::-1]"}, "file order"),
    ({"lam * model[i]": "lam"}, "multiply lam by w"),
    ({"lam * model[i]": "lam * math.copysign(1, model[i])"}, "multiply lam by w"),
    ({"delta * x": "delta"}, "the error, .* times x"),
    ({"delta * x": "delta * abs(x)"}, "the error, .* times x"),
    ({"delta * x": "delta ** 2 * x"}, "keep the error's sign"),
    ({"delta * x": "-abs(delta) * x"}, "keep the error's sign"),
    ({"delta * x - lam * model[i]": "delta * (x - lam * model[i])"}, "by the error"),
    ({DECAYED_RATE: "rate * (epoch == 0)"}, "rate decays to 0"),
    (
        {"for point in [": "model = initialize_model(len(model))" + INNER_LOOP_START},
        "is reset each epoch",
    ),
    (
        {"for point in [": "model = [0.0] * len(model)" + INNER_LOOP_START},
        "is reset each epoch",
    ),
    ({"- predict(model, point)": "- 0.5"}, "80% of them True, .* got 1.00"),
    ({"- predict(model, point)": "- round(predict(model, point))"}, "label - predict"),
    ({"- predict(model, point)": "- dot(model, point['features'])"}, "label - predict"),
    ({"choice(data)": "choice(data[:20])"}, "from all of the data"),
    ({"    return model\n": ""}, "must return the model; got None"),
    ({"choice(data)": "choice(data[:900])"}, r"at least 900; got 8\d\d"),
    (
        {  # correct above 0.45, so it converges to 0.8. tanh cannot overflow
            "- predict(model, point)": "- max(predict(model, point), 0.45)",
            "1 / (1 + math.exp(-x))": "(1 + math.tanh(x / 2)) / 2",
        },
        "30% of them",
    ),
    ({"return model\n": "return data\n"}, r"must return the model; got \[\{"),
    (
        {
            "    for epoch": "    w = list(model)\n    for epoch",
            "(model, point)\n            update(model": "(w, point); update(w",
        },
        "the returned model must predict",
    ),
    (
        {"return model\n": "return [0.0] * len(model)\n"},
        "False labels .* got the probability 0.50",
    ),
    ({"return model\n": "return [math.nan] * len(model)\n"}, "weights .* got NaN"),
    ({UPDATE_STATEMENT: "model[i] = math.nan"}, "weights must be numbers; got NaN"),
    ({DECAYED_RATE: "1 // (epoch + 2)"}, "the step is 0"),
    ({UPDATE_STATEMENT: "pass"}, "update must modify the model"),
    ({"def update": "def step", "  update(": "  step("}, "no attribute 'update'"),
    ({"  update(": "  step(", "def train": "step = update\ndef train"}, "got 0"),
]
INCORRECT_FEATURES = [
    (
        {EXTRA_FEATURES: "[row['income'] == '>50K']"},
        "use the income for the label alone",
    ),
    (
        {
            "    points = []": (
                "    points, countries = [], {row['country'] for row in raw}"
            ),
            EXTRA_FEATURES: "[row['country'] == c for c in countries]",
        },
        "use a fixed list of categories",
    ),
    ({EXTRA_FEATURES: "[float('nan')]"}, "got NaN in"),
    (
        {"points.append(": "yield (", "    return points\n": ""},
        "a list; got a generator",
    ),
    ({'== ">50K"': '== "<=50K"'}, r"True labels; got \d+ points"),
    ({EXTRA_FEATURES: "[x[3]]"}, r"must be .* 0\.\d+; got 0\.\d+.* Hint: add features"),
    (
        {EXTRA_FEATURES: "[]", "2, 0.05, 0)": "1, 0.01, 0)"},
        r"must be .* 0\.\d+; got 0\.\d+.* Hint: add features",
    ),
]


def edit_solution(*changes):
    """Return the source of student.py after each change, a dict {old: new}."""
    source = BASE_SOURCE
    for old, new in [pair for change in changes for pair in change.items()]:
        assert old in source
        source = source.replace(old, new)
    return source


def prepend_to_submission(statement, imports="os, time"):
    """Return the change that runs a statement at the start of submission."""
    return {
        "import math": f"import math, {imports}",
        "    return train(data": f"    {statement}\n    return train(data",
    }


def make_fixed_model(weight):
    """Return the change for an untrained submission with this weight for marriage."""
    return {"return train(data, 2, 0.05, 0)": f"return [-2, 0, 0, {weight}, 0, 0]"}


def make_one_hot(column, categories):
    """Return the change that one-hot encodes a column, given code for its list."""
    features = f"[row[{column!r}] == c for c in categories]"
    return {
        "    points = []": f"    points, categories = [], {categories}",
        EXTRA_FEATURES: f"{EXTRA_FEATURES} + {features}",
    }


def parse_failures(result):
    """Return {first word of its title: message} for each question that failed."""
    assert result.stderr == ""
    messages = dict(re.findall(r"(?m)^(\w+).*FAILED  (.*)", result.stdout))
    assert result.returncode == bool(messages) != ("Total: 100/100" in result.stdout)
    return messages


def parse_error(result):
    """Return the one line of stderr from a run that exited without printing marks."""
    assert result.returncode == 1 and "/" not in result.stdout.partition("\n")[2]
    (line,) = result.stderr.splitlines()
    return line


def read_gradebook(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
