"""Tests of examples/images.py and its helper modules, on synthetic images."""

import random
import re
import shutil
import sys

import pytest
from conftest import ROOT, require_module, run_command
from pytest import approx

from examples import image_io, images

SCRIPT = ROOT / "examples" / "images.py"


@pytest.fixture
def Image():
    return require_module("PIL.Image").Image


def draw_image(Image, side=0, size=(32, 32), color="black"):
    image = Image.new("RGB", size, "white")
    half_width = size[0] // 2
    image.paste(color, (side * half_width, 0, side * half_width + half_width, size[1]))
    return image


@pytest.fixture
def image_directory(tmp_path, Image):
    rng = random.Random(0)
    for side, name in enumerate(["left", "right"]):
        (tmp_path / name).mkdir()
        for i in range(10 + 5 * side):
            size = rng.randrange(20, 60), rng.randrange(20, 60)
            color = tuple(rng.randrange(120) for _ in range(3))
            suffix = ["png", "JPG", "jpeg"][i % 3]
            draw_image(Image, side, size, color).save(tmp_path / name / f"{i}.{suffix}")
    return tmp_path


@pytest.mark.parametrize("method", images.METHODS)
def test_run_each_method_classifies_separable_images(image_directory, method):
    result = images.run(image_directory, method, size=6)
    assert (result.train.accuracy, result.test.accuracy, result.baseline) == (1, 1, 0.6)
    assert (len(result.train.predictions), len(result.test.predictions)) == (20, 5)
    assert not result.costs if method == "analytic" else result.costs[-1] < 0.3
    for point, prediction in zip(result.test.points, result.test.predictions):
        assert result.predict(point["path"]) == (point["path"].parent.name, prediction)
    assert result.classes == ["left", "right"] and result.settings["method"] == method


def test_run_modified_test_images_keep_model(image_directory, Image):
    before = images.run(image_directory, size=4)
    for point in before.test.points:
        Image.new("RGB", (9, 9), "red").save(point["path"])
    after = images.run(image_directory, size=4)
    assert (after.model, after.settings) == (before.model, before.settings)
    assert after.test.predictions != before.test.predictions


def test_read_pixels_any_image_mode_returns_same_pixels(tmp_path, Image):
    rgb_image, path = draw_image(Image, color=(100, 100, 100)), tmp_path / "image"

    def save_and_read(image, file_format="PNG", **options):
        image.save(path, file_format, **options)
        return image_io.read_pixels(path, 8)

    expected = approx(save_and_read(rgb_image), abs=4)
    transparent = Image.new("RGBA", rgb_image.size, (0, 0, 0, 0))
    transparent.paste((100, 100, 100, 255), (0, 0, 16, 32))
    gray_16_bit = rgb_image.convert("I").point(lambda x: x * 257).convert("I;16")
    opaque_images = [rgb_image.convert("L"), rgb_image.quantize(), gray_16_bit]
    for image in [*opaque_images, transparent, transparent.quantize()]:
        assert save_and_read(image) == expected
    assert save_and_read(rgb_image.convert("CMYK"), "JPEG", quality=100) == expected


@pytest.mark.parametrize("orientation", range(1, 9))
def test_read_pixels_malformed_exif_tag_applies_orientation(
    tmp_path, Image, orientation
):
    image, path, exif = draw_image(Image), tmp_path / "image.jpg", Image.Exif()
    image.paste("gray", (0, 0, 32, 8))
    exif.update({0x010F: "72", 0x0112: orientation})  # the Make and Orientation tags
    image.save(path, exif=exif)
    ImageOps = require_module("PIL.ImageOps").ImageOps
    expected_path = tmp_path / "transposed.png"
    with Image.open(path) as original:
        ImageOps.exif_transpose(original).save(expected_path)
    # Change the Make tag to XResolution, for which an ASCII value is malformed.
    make_as_text, resolution_as_text = b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02"
    assert make_as_text in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(make_as_text, resolution_as_text))
    assert image_io.read_pixels(path, 8) == image_io.read_pixels(expected_path, 8)


def test_read_pixels_hue_wraparound_averages_to_red(tmp_path, Image):
    image = Image.new("RGB", (32, 32), (255, 0, 4))
    image.save(tmp_path / "uniform.png")
    image.paste((255, 4, 0), (0, 0, 16, 32))
    image.save(tmp_path / "mixed.png")
    uniform, mixed = [
        image_io.read_pixels(tmp_path / name, 2)
        for name in ("uniform.png", "mixed.png")
    ]
    assert mixed == approx(uniform, abs=4)


@pytest.mark.parametrize(
    "other_splits", [["test"], ["val"], ["Validation"], ["val", "test"]]
)
def test_run_split_directories_define_splits(
    image_directory, tmp_path_factory, other_splits
):
    root = tmp_path_factory.mktemp("download")
    for split_name in ["train", *other_splits]:
        shutil.copytree(image_directory, root / split_name)
        for path in (root / split_name).glob("*/*"):  # avoid duplicates across splits
            path.write_bytes(path.read_bytes() + split_name.encode())
    result = images.run(root, size=4)
    assert result.classes == ["left", "right"] and result.settings["split"] is None
    for split, name in [(result.train, "train"), (result.test, other_splits[-1])]:
        assert [p["path"].parents[1].name for p in split.points] == [name] * 25
    with pytest.raises(
        ValueError, match="split must be omitted.*already split; got 0.5"
    ):
        images.run(root, split=0.5)
    (root / other_splits[-1] / "left").rename(root / other_splits[-1] / "other")
    with pytest.raises(ValueError, match="contain left and right; got other, right"):
        images.run(root)


def test_run_duplicate_test_images_are_reported_and_excluded(image_directory, capsys):
    before = images.run(image_directory, size=4)
    original, test_points = before.train.points[0]["path"], before.test.points
    shutil.copy(original, test_points[0]["path"])
    after = images.run(image_directory, size=4)
    assert (before.copies, after.copies) == (set(), {test_points[0]["path"]})
    assert after.test.predictions == before.test.predictions[1:]
    images._print_report(after, [])
    assert "Excluded 1 test image" in capsys.readouterr().out
    for point in test_points:
        shutil.copy(original, point["path"])
    with pytest.raises(ValueError, match="not a duplicate.*; got only 5 duplicate"):
        images.run(image_directory, size=4)


def test_result_repr_is_short_summary(image_directory):
    text = repr(images.run(image_directory, size=4))
    assert len(text) < 200 and "5 images, accuracy 1.000" in text


def test_main_seed_and_predict_directory_affect_output(image_directory):
    command = [sys.executable, SCRIPT, image_directory]
    command += ["--predict", image_directory / "left"]
    first, second = [run_command(*command, "--seed", seed) for seed in (1, 2)]
    assert first.stdout != second.stdout
    assert first.stdout.count(": left (probability") == 10


def test_plot_result_dollar_in_class_name_writes_png(image_directory):
    require_module("matplotlib")
    (image_directory / "left").rename(image_directory / "under_$5")
    (image_directory / "right").rename(image_directory / "over_$5")
    result = images.run(image_directory, size=4)
    images._plot_result(result, image_directory / "plot.png")
    assert (image_directory / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_find_dataset_lone_train_directory_is_class(image_directory):
    (image_directory / "left").rename(image_directory / "train")
    assert image_io.find_dataset(image_directory).classes == ["right", "train"]


def test_find_dataset_symlinked_directory_is_listed_once(
    image_directory, tmp_path_factory, Image
):
    link_target = tmp_path_factory.mktemp("link_target")
    draw_image(Image).save(link_target / "more.png")
    links = {"a": link_target, "b": link_target, "loop": image_directory}
    for name, target in links.items():
        (image_directory / "left" / name).symlink_to(target)
    dataset = image_io.find_dataset(image_directory)
    labels = [point["label"] for point in dataset.splits["all"]]
    assert labels == [False] * 11 + [True] * 15


@pytest.mark.parametrize("method", ["sgd", "batch", "descent"])
def test_run_rate_and_passes_are_applied_and_recorded(image_directory, method):
    slow, fast = [
        images.run(image_directory, method, 0.1, 4, rate=rate, passes=7)
        for rate in (1e-5, 1e-3)
    ]
    assert (slow.settings["rate"], slow.settings["passes"]) == (1e-5, 7)
    assert len(fast.costs) == 8 and fast.costs[-1] < slow.costs[-1] < slow.costs[0]


@pytest.mark.parametrize(
    "options, message",
    [
        (dict(size=10**5), "size must .* 25 images to fit in 4 GB; got 100000"),
        (dict(passes=0), "passes must be a finite number above 0; got 0"),
        (dict(l2=-1), "l2 must be a finite number of at least 0; got -1"),
        (
            dict(method="analytic", rate=0.1),
            "rate and passes must be omitted.*'rate': 0.1",
        ),
    ],
)
def test_run_invalid_options_raises(image_directory, options, message):
    with pytest.raises(ValueError, match=message):
        images.run(image_directory, **options)


def test_images_import_keeps_sys_path():
    code = """import sys; before = list(sys.path); from examples import images
print(sys.path == before, [name for name in sys.modules if 'solvers' in name])"""
    result = run_command(sys.executable, "-c", code)
    assert result.stdout == "True ['examples.solvers']\n"


def test_main_analytic_method_prints_report_and_writes_plot(image_directory):
    require_module("matplotlib")
    for extra_file in (".DS_Store", "left/.DS_Store", "left/._0.png", "left/notes.txt"):
        (image_directory / extra_file).write_text("not an image")
    (image_directory / "__MACOSX").mkdir()
    options = "--method analytic --l2 0.5 --size 5 --split 0.6 --plot plot.png".split()
    options += ["--predict", "left/0.png", "right/0.png"]
    result = run_command(sys.executable, SCRIPT, ".", *options, cwd=image_directory)
    assert result.returncode == 0, result.stderr
    patterns = [
        "15 training images",
        "Skipped 1 .*notes.txt",
        "l2 0.5",
        "Testing MSE: 0.0",
    ]
    for pattern in patterns:
        assert re.search(pattern, result.stdout)
    assert "Training Accuracy: 1.000\nTesting Accuracy: 1.000\n" in result.stdout
    lines = re.findall(r"(.*): (.*) \(score of right -?\d\.\d+\)", result.stdout)
    assert lines == [("left/0.png", "left"), ("right/0.png", "right")]
    assert (image_directory / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_main_stderr_type_determines_progress_output(
    image_directory, capsys, monkeypatch, is_terminal
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(sys, "argv", ["images.py", str(image_directory), "--size=4"])
    images.main()
    stderr = capsys.readouterr().err
    if is_terminal:
        assert "\rreading image 25 of 25" in stderr
    else:
        assert stderr == ""


def test_main_truncated_image_exits_with_its_path(image_directory):
    path = image_directory / "left" / "1.JPG"
    path.write_bytes(path.read_bytes()[:-40])
    result = run_command(sys.executable, SCRIPT, image_directory)
    assert result.returncode == 1
    assert re.fullmatch(r"error: cannot read .*1.JPG.*\n", result.stderr)


@pytest.mark.parametrize(
    "names, expected",
    [
        ("train_val test", dict(train="train_val", test="test")),
        ("train val_test", dict(train="train", val="val_test")),
        ("train train_val val", dict(train="train", val="val")),
    ],
)
def test_find_dataset_directory_serves_one_split(
    image_directory, tmp_path_factory, names, expected
):
    root = tmp_path_factory.mktemp("download")
    for name in names.split():
        shutil.copytree(image_directory, root / name)
    splits = image_io.find_dataset(root).splits
    actual = {name: points[0]["path"].parts[-3] for name, points in splits.items()}
    assert list(actual.items()) == list(expected.items())


def test_run_invalid_class_directories_raises(image_directory):
    (image_directory / "third").mkdir()
    with pytest.raises(
        ValueError, match="two class directories; got left, right, third"
    ):
        images.run(image_directory)
    (image_directory / "left").rename(image_directory / ".hidden")
    with pytest.raises(ValueError, match="third must contain JPEG or PNG.*; got none"):
        images.run(image_directory)


def test_main_without_pillow_prints_install_command(tmp_path):
    result = run_command(sys.executable, "-S", "-E", SCRIPT, tmp_path)
    assert result.stderr == "error: pillow must be installed: run pip install pillow\n"
