"""Print each image method's mean test accuracy and maximum time over five seeds.

Usage: python tests/benchmarks/image_methods.py DIR [DIR ...]
"""

import sys
import time
from statistics import mean

import jobs  # noqa: F401 (adds the checkout to sys.path)

from examples import images

if __name__ == "__main__":
    print("| | " + " | ".join(images.METHODS) + " |\n|---|---|---|---|---|")
    for directory in sys.argv[1:]:
        cells = []
        for method in images.METHODS:
            accuracies, durations = [], []
            for seed in range(5):
                start = time.perf_counter()
                accuracies.append(
                    images.run(directory, method, seed=seed).test.accuracy
                )
                durations.append(time.perf_counter() - start)
            cells.append(f"{mean(accuracies):.1%}, {max(durations):.0f} s")
        print(f"| {directory} | " + " | ".join(cells) + " |", flush=True)
