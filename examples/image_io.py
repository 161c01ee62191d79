"""Find labelled JPEG and PNG images in a directory, and read their pixels."""

from __future__ import annotations

import hashlib
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Iterator, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image

    from sgd import Point

# Luma at full width, then the color channels at half width, like JPEG's chroma
# subsampling. Hue is an angle that wraps around at red, so it is encoded as its cosine
# and sine.
CHANNELS = [
    "luma (Y)",
    "chroma (Cb)",
    "chroma (Cr)",
    "saturation",
    "cos(hue)",
    "sin(hue)",
]
# For each 8-bit hue, its cosine and its sine, mapped to the range 1 to 255.
HUE_LOOKUP_TABLES = [
    [round(128 + 127 * function(math.tau * hue / 255)) for hue in range(256)]
    for function in (math.cos, math.sin)
]
# A regular expression for the directory name of each split.
SPLIT_PATTERNS = {
    "train": "train(ing)?",
    "val": "val(id(ation)?)?|dev",
    "test": "test(ing)?",
}
EXIF_ORIENTATION_TAG = 0x0112
# The value of Pillow's Image.Transpose that corrects each EXIF orientation.
EXIF_TRANSPOSE_METHODS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}


class ImageDataset(NamedTuple):
    """The labelled image paths in a directory."""

    classes: list[str]  # the names of the directories labelled False and True
    # Points with a "path" and a "label", under "all" or the keys of SPLIT_PATTERNS
    splits: dict[str, list[Point]]
    skipped: list[Path]  # non-image files, and directories that are not a split


def find_dataset(directory: Path) -> ImageDataset:
    """Return the ImageDataset in directory, without decoding any image.

    directory contains either two class directories, which form the split "all", or
    train/ and one or both of val/ and test/, each with the same two class directories.

    Raises ValueError if the class directories differ from that, or one has no images.
    Raises OSError if a directory cannot be listed.
    """
    subdirectories = _list_subdirectories(directory)
    split_directories = _assign_splits(subdirectories)
    if "train" not in split_directories or len(split_directories) < 2:
        split_directories, subdirectories = {"all": directory}, []
    first_directory = next(iter(split_directories.values()))
    classes = [path.name for path in _list_subdirectories(first_directory)]
    unused = [path for path in subdirectories if path not in split_directories.values()]
    dataset = ImageDataset(classes, splits={}, skipped=unused)
    for split_name, split_directory in split_directories.items():
        class_names = [path.name for path in _list_subdirectories(split_directory)]
        if len(class_names) != 2 or class_names != classes:
            expected = "two class directories"
            if len(classes) == 2:
                expected = " and ".join(classes)
            actual = ", ".join(class_names) or "none"
            raise ValueError(f"{split_directory} must contain {expected}; got {actual}")
        dataset.splits[split_name] = []
        for name in classes:
            paths, other_files = list_images(split_directory / name)
            dataset.splits[split_name] += [
                {"path": path, "label": name == classes[1]} for path in paths
            ]
            dataset.skipped.extend(other_files)
    return dataset


def _assign_splits(directories: list[Path]) -> dict[str, Path]:
    """Return {split name: its directory}. A directory serves one split at most."""
    split_directories: dict[str, Path] = {}
    # A name that matches one split takes precedence over one such as train_val.
    # Among equal matches, the last directory does.
    for path in sorted(directories[::-1], key=lambda path: len(_match_splits(path))):
        free_splits = [
            name for name in _match_splits(path) if name not in split_directories
        ]
        if free_splits:
            split_directories[free_splits[0]] = path
    return {
        name: split_directories[name]
        for name in SPLIT_PATTERNS
        if name in split_directories
    }


def _match_splits(directory: Path) -> list[str]:
    """Return the splits that a directory's name matches, in SPLIT_PATTERNS' order."""
    return [
        split_name
        for split_name, pattern in SPLIT_PATTERNS.items()
        if re.search(rf"(?<![a-z])({pattern})(?![a-z])", directory.name.lower())
    ]


def list_images(directory: Path) -> tuple[list[Path], list[Path]]:
    """Return (JPEG and PNG paths, other paths) for the files in directory's tree.

    Hidden files are ignored. Raises ValueError if there are no images.
    """
    files = list(_walk_files(directory, set(directory.resolve().parents)))
    image_paths = [p for p in files if p.suffix.lower() in (".jpg", ".jpeg", ".png")]
    if not image_paths:
        raise ValueError(f"{directory} must contain JPEG or PNG images; got none")
    return image_paths, sorted(set(files) - set(image_paths))


def find_duplicates(points: list[Point], reference_points: list[Point]) -> set[Path]:
    """Return the paths in points whose bytes equal those of a reference point's file.

    Both parameters are lists of points with a "path". Raises OSError if a file cannot
    be read.
    """

    def hash_file(point: Point) -> bytes:
        return hashlib.sha256(point["path"].read_bytes()).digest()

    reference_hashes = set(map(hash_file, reference_points))
    return {point["path"] for point in points if hash_file(point) in reference_hashes}


def _list_visible_paths(directory: Path) -> list[Path]:
    """Return directory's sorted entries, except dotfiles and macOS metadata."""
    return sorted(
        p for p in directory.iterdir() if not p.name.startswith((".", "__MACOSX"))
    )


def _list_subdirectories(directory: Path) -> list[Path]:
    """Return directory's visible subdirectories, sorted."""
    return [path for path in _list_visible_paths(directory) if path.is_dir()]


def _walk_files(directory: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield files recursively, following symlinks but skipping visited directories."""
    visited.add(directory.resolve())
    for path in _list_visible_paths(directory):
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _walk_files(path, visited)


def get_channel_widths(size: int) -> list[int]:
    """Return the width in pixels of each of CHANNELS, given the luma width `size`."""
    return [size] + [(size + 1) // 2] * (len(CHANNELS) - 1)


def read_pixels(path: str | Path, size: int) -> list[int]:
    """Return the pixels of the image file at path, as one flat list of 0 to 255.

    Each of CHANNELS is resized to a square: size pixels wide for luma, and half that
    for color. Raises ValueError if the file cannot be read or decoded.
    """
    from PIL import Image

    try:
        image = _decode_image(path, size)
    except Exception as error:  # Pillow raises many types for a corrupt file
        raise ValueError(f"cannot read {path}: {error}") from error
    hue, saturation, _ = image.convert("HSV").split()
    channels = [image.convert("L"), *image.convert("YCbCr").split()[1:], saturation]
    channels += [hue.point(table) for table in HUE_LOOKUP_TABLES]
    pixels: list[int] = []
    for channel, width in zip(channels, get_channel_widths(size)):
        pixels += channel.resize((width, width), Image.Resampling.LANCZOS).tobytes()
    return pixels


def _decode_image(path: str | Path, size: int) -> Image:
    """Return the image in RGB, with its EXIF orientation applied, over white."""
    from PIL import Image

    with Image.open(path) as file:
        file.draft(None, (8 * size, 8 * size))  # downscale a JPEG while decoding
        # ImageOps.exif_transpose rewrites all EXIF tags, and fails on a malformed one.
        orientation = file.getexif().get(EXIF_ORIENTATION_TAG, 1)
        transpose_method = EXIF_TRANSPOSE_METHODS.get(orientation)
        image: Image.Image = file
        if transpose_method is not None:
            image = file.transpose(Image.Transpose(transpose_method))
        if image.mode.startswith("I"):  # 16-bit grayscale, which convert() would clip
            image = image.point(lambda value: value / 257)
        background = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(background, image.convert("RGBA")).convert("RGB")
