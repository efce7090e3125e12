"""Times a tiled matrix transpose, and checks it against a plain one."""

import argparse
import statistics
import time


def transpose(matrix: list[int], n: int, tile: int) -> list[int]:
    result = [-1] * (n * n)
    for top in range(0, n, tile):
        for left in range(0, n, tile):
            right = min(left + tile, n)
            for row in range(top, min(top + tile, n)):
                result[left * n + row : right * n : n] = matrix[row * n + left : row * n + right]
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, required=True)
    parser.add_argument("--tile", type=int, required=True)
    options = parser.parse_args()
    n, tile = options.n, options.tile

    matrix = list(range(n * n))
    if transpose(matrix, n, tile) != [matrix[row * n + column] for column in range(n) for row in range(n)]:
        print("wrong it differs from the plain transpose")
        return

    samples = []
    for _ in range(5):
        start = time.perf_counter()
        transpose(matrix, n, tile)
        samples.append(1000 * (time.perf_counter() - start))
    print(statistics.median(samples), "ok")


if __name__ == "__main__":
    main()
