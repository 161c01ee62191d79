"""Train a binary classifier on two directories of JPEG or PNG images.

From Python, run(DIR) returns everything that the command line prints.
"""

from __future__ import annotations

import argparse
import importlib.util
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

# A script's sys.path starts with its own directory. The imports need the checkout's.
if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parent.parent)

import data
import sgd
from examples import image_io, image_training
from examples.image_training import METHODS
from examples.progress import ProgressCallback, show_progress

if TYPE_CHECKING:
    from sgd import Model, Point

# The limit on pixels over all channels and images, which is about 4 GB of features.
MAX_FEATURE_VALUES = 50 * 10**6


class SplitResult(NamedTuple):
    """The points of the train or test split, with the model's metrics on them."""

    points: list[Point]  # each also has the image's "path"
    predictions: list[float]
    accuracy: float
    cost: float  # log loss, or MSE for least squares

    def __repr__(self) -> str:
        return f"<{len(self.points)} images, accuracy {self.accuracy:.3f}>"


class Result(NamedTuple):
    """A trained image classifier, with its metrics and settings."""

    model: Model
    # The training loss + penalty: initially, then after each pass. Empty if "analytic".
    costs: list[float]
    stopped: str  # "epoch limit", "tolerance", "step limit" or "exact solution"
    train: SplitResult
    test: SplitResult
    baseline: float  # the test accuracy of predicting the majority class of train
    classes: list[str]  # the names of the directories labelled False and True
    skipped: list[Path]  # non-image files, and directories that are not a split
    copies: set[Path]  # test images excluded as duplicates of training images
    settings: dict[str, Any]  # run's parameters as resolved; None if not applicable
    scaling: image_training.Scaling

    def __repr__(self) -> str:
        classes, method = " vs ".join(self.classes), self.settings["method"]
        return f"<Result of {method}, {classes}: train {self.train}, test {self.test}>"

    def predict(self, path: str | Path) -> tuple[str, float]:
        """Return (class name, prediction) for the image file at path.

        The prediction is the probability of classes[1], or its score for least squares.
        Raises ValueError if the file cannot be read or decoded.
        """
        pixels = image_io.read_pixels(path, self.settings["size"])
        features = self.scaling.transform(pixels)
        loss = METHODS[self.settings["method"]].loss
        prediction = loss.predict(self.model, {"features": features})
        return self.classes[prediction >= 0.5], prediction


def run(
    folder: str | Path,
    method: str = "sgd",
    l2: float | None = None,
    size: int = 16,
    split: float | None = None,
    seed: int = 0,
    progress: ProgressCallback = lambda text: None,
    rate: float | None = None,
    passes: int | None = None,
) -> Result:
    """Train an image classifier, evaluate it on the test split, and return a Result.

    folder: a directory that contains two class directories. Or it contains train/ and
        one or both of val/ and test/, each with the two class directories. Without
        test/, val/ is the test split.
    method: logistic regression by "sgd", the default, or by "batch" gradient descent;
        or least squares, "analytic" (closed form) or by gradient "descent".
    l2: the strength of the L2 penalty, at least 0. By default it is chosen on val/ if
        test/ exists too, and otherwise on a quarter of the training images.
    size: the width and height in pixels that images are resized to. The default is 16.
    split: the fraction of each class to train on, between 0 and 1. The default is 0.8.
        It must be omitted if folder is already split.
    seed: fixes the splits and the order of SGD's steps. The default is 0.
    progress: called with each status message. By default they are discarded.
    rate: the learning rate, above 0. By default "sgd" derives it from the number of
        features, and the batch methods use a line search.
    passes: the number of passes over the training images, above 0. By default "sgd"
        makes 40, and the batch methods run to convergence, or for at most 1000.

    "analytic" takes neither rate nor passes. Test images never affect the model, and
    those that are duplicates of training images are not scored. No file is modified.

    Raises ValueError if a parameter, the directory layout or an image is invalid,
    OSError if a path cannot be read, and ImportError if Pillow is not installed.
    """
    fit_options: dict[str, float] = {}
    if rate is not None:
        fit_options["rate"] = rate
    if passes is not None:
        fit_options["passes"] = passes
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}; got {method!r}")
    for name, value in {"size": size, **fit_options}.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be a finite number above 0; got {value!r}")
    if l2 is not None and not 0 <= l2 < math.inf:
        raise ValueError(f"l2 must be a finite number of at least 0; got {l2!r}")
    _require_package("PIL", "pillow")
    dataset = image_io.find_dataset(Path(folder))
    if "all" in dataset.splits:
        split = 0.8 if split is None else split
        train, test = data.split(dataset.splits["all"], split, seed)
        validation = []
    elif split is None:
        train, *validation_splits, test = dataset.splits.values()
        validation = sum(validation_splits, [])
    else:
        raise ValueError(
            f"split must be omitted, since {folder} is already split; got {split!r}"
        )
    for label, class_name in enumerate(dataset.classes):
        image_count = sum(point["label"] == label for point in train)
        if image_count < 2:
            raise ValueError(
                f"class {class_name} must have at least 2 training images; "
                f"got {image_count}"
            )
    duplicates = image_io.find_duplicates(test, train)
    test = [point for point in test if point["path"] not in duplicates]
    if not test:
        raise ValueError(
            "the test split must have an image that is not a duplicate of a training "
            f"image; got only {len(duplicates)} duplicate(s)"
        )
    scaling = _add_features(train, validation + test, size, progress)
    _, loss, fit = METHODS[method]
    if l2 is None:
        if validation:
            tuning_split = train, validation
        else:
            tuning_split = data.split(train, 0.75, seed)
        l2 = image_training.choose_penalty(*tuning_split, progress) * loss.curvature
    if method == "sgd":  # the other methods are deterministic
        fit_options["seed"] = seed
    model, stopped, costs, rate = fit(train, l2, progress, **fit_options)

    def evaluate_split(points: list[Point]) -> SplitResult:
        predictions = [loss.predict(model, point) for point in points]
        accuracy = sgd.accuracy(points, predictions)
        cost = loss.metric(points, predictions)
        return SplitResult(points, predictions, accuracy, cost)

    positive_fraction = sum(point["label"] for point in train) / len(train)
    settings = dict(method=method, l2=l2, size=size, split=split, seed=seed, rate=rate)
    return Result(
        model=model,
        costs=list(costs),
        stopped=stopped,
        train=evaluate_split(train),
        test=evaluate_split(test),
        baseline=sgd.accuracy(test, [positive_fraction] * len(test)),
        classes=dataset.classes,
        skipped=dataset.skipped,
        copies=duplicates,
        settings={**settings, "passes": len(costs) - 1 if costs else None},
        scaling=scaling,
    )


def _require_package(module: str, package: str) -> None:
    """Raise ImportError, naming the pip package, if module is not installed."""
    if importlib.util.find_spec(module) is None:
        raise ImportError(f"{package} must be installed: run pip install {package}")


def _add_features(
    train: list[Point],
    other_points: list[Point],
    size: int,
    progress: ProgressCallback,
) -> image_training.Scaling:
    """Set each point's "features" to its pixels, scaled by train's statistics."""
    points = train + other_points
    feature_count = sum(width * width for width in image_io.get_channel_widths(size))
    if len(points) * feature_count > MAX_FEATURE_VALUES:
        raise ValueError(
            f"size must be small enough for {len(points)} images to fit in 4 GB; "
            f"got {size}"
        )
    for image_number, point in enumerate(points, 1):
        progress(f"reading image {image_number} of {len(points)}")
        point["features"] = image_io.read_pixels(point["path"], size)
    columns = list(zip(*(point["features"] for point in train)))
    if all(min(column) == max(column) for column in columns[size * size :]):
        del columns[size * size :]  # constant color channels, as in grayscale images
    scaling = image_training.compute_scaling(columns)
    for point in points:
        point["features"] = scaling.transform(point["features"])
    return scaling


def _plot_result(result: Result, filename: str) -> None:
    """Save a figure of the cost curve, if any, and a weight heatmap per channel."""
    from matplotlib.figure import Figure

    weights, channels = result.model[1:], []
    widths = image_io.get_channel_widths(result.settings["size"])
    for name, width in zip(image_io.CHANNELS, widths):
        if weights:
            rows = [weights[i : i + width] for i in range(0, width * width, width)]
            channels.append((name, rows))
        weights = weights[width * width :]
    ratios = [1.5] * bool(result.costs) + [1] * len(channels)
    figure = Figure(figsize=(1.2 + 2.6 * sum(ratios), 3.4), layout="constrained")
    figure.suptitle(METHODS[result.settings["method"]].title)
    grid = figure.subplots(ncols=len(ratios), width_ratios=ratios, squeeze=False)
    subplots = list(grid[0])
    if result.costs:
        cost_axes = subplots.pop(0)
        cost_axes.plot(result.costs, marker=".")
        cost_axes.set(xlabel="pass over the data", ylabel="training cost, with penalty")
        cost_axes.locator_params(axis="x", integer=True)
    max_weight = max(map(abs, result.model[1:])) or 1
    for axes, (name, rows) in zip(subplots, channels):
        heatmap = axes.imshow(rows, cmap="RdBu_r", vmin=-max_weight, vmax=max_weight)
        axes.set(title=name, xticks=[], yticks=[])
    label = "weight (blue: {}, red: {})".format(*result.classes)
    figure.colorbar(heatmap, ax=subplots).set_label(label, parse_math=False)
    figure.savefig(filename)


def _print_report(result: Result, predict_paths: list[Path]) -> None:
    """Print result's metrics, then a prediction for each of predict_paths."""
    settings, train, test = result.settings, result.train, result.test
    title, loss, _ = METHODS[settings["method"]]
    print(" vs ".join(result.classes), end=": ")
    print(f"{len(train.points)} training images, {len(test.points)} test images")
    if result.skipped:
        skipped_count, first_skipped = len(result.skipped), result.skipped[0]
        print(
            f"Skipped {skipped_count} path(s) that are not a class's JPEG or PNG, "
            f"such as {first_skipped}"
        )
    if result.copies:
        print(
            f"Excluded {len(result.copies)} test image(s) that are duplicates "
            f"of training images, such as {min(result.copies)}"
        )
    method_details = [title]
    for name in ("l2", "rate", "passes"):
        if settings[name] is not None:
            method_details.append(f"{name} {settings[name]:g}")
    print(f"Method: {', '.join(method_details)}")
    convergence_note = ", not converged" if result.stopped == "step limit" else ""
    print(f"Stopped: {result.stopped}{convergence_note}")
    print(f"Training Accuracy: {train.accuracy:.3f}")
    print(f"Testing Accuracy: {test.accuracy:.3f}")
    print(f"Training {loss.name}: {train.cost:.3f}")
    print(f"Testing {loss.name}: {test.cost:.3f}")
    print(f"Majority Baseline: {result.baseline:.3f}")
    prediction_label = f"{loss.prediction_name} of {result.classes[1]}"
    for path in predict_paths:
        class_name, prediction = result.predict(path)
        print(f"{path}: {class_name} ({prediction_label} {prediction:.3f})")


def _collect_predict_paths(paths: list[Path]) -> list[Path]:
    """Expand directories to image paths, and decode each to fail before training."""
    files = []
    for path in paths:
        files += image_io.list_images(path)[0] if path.is_dir() else [path]
    for file in files:
        image_io.read_pixels(file, 1)
    return files


def main() -> None:
    """Parse sys.argv, train, and print the report. Exit with status 1 on an error."""
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0], argument_default=argparse.SUPPRESS
    )
    parser.add_argument(
        "folder",
        metavar="DIR",
        help="contains two class directories, directly or in each of train/ and test/",
    )
    parser.add_argument(
        "--method", choices=METHODS, help="training method (default: sgd)"
    )
    parser.add_argument(
        "--l2",
        type=float,
        metavar="X",
        help="L2 penalty strength (default: chosen by validation)",
    )
    parser.add_argument(
        "--rate",
        type=float,
        metavar="X",
        help="learning rate (default: automatic for sgd, else a line search)",
    )
    parser.add_argument(
        "--passes",
        type=int,
        metavar="N",
        help="passes over the data (default: 40 for sgd, else until convergence)",
    )
    parser.add_argument(
        "--size",
        type=int,
        metavar="N",
        help="resize images to N x N pixels (default: 16)",
    )
    parser.add_argument(
        "--split", type=float, help="fraction of the images to train on (default: 0.8)"
    )
    parser.add_argument(
        "--seed",
        type=int,
        metavar="N",
        help="random seed for the split and for sgd (default: 0)",
    )
    parser.add_argument(
        "--plot", metavar="FILE", help="save a plot of the cost curve and the weights"
    )
    parser.add_argument(
        "--predict",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="image files, or directories of them, to classify",
    )
    options = vars(parser.parse_args())
    plot_filename, paths = options.pop("plot", None), options.pop("predict", [])
    try:
        _require_package("PIL", "pillow")
        if plot_filename:
            _require_package("matplotlib", "matplotlib")
        predict_paths = _collect_predict_paths(paths)
        try:
            result = run(**options, progress=show_progress)
        finally:
            show_progress("")
        _print_report(result, predict_paths)
        if plot_filename:
            _plot_result(result, plot_filename)
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
