"""Measuring memory. NumPy reports its arrays to tracemalloc."""

import tracemalloc


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
