"""Random chains of convolutions give the same bytes on HVX as with the portable kernels."""

import unittest

from backends.testing.random_filters import (
    Columns,
    Filters,
    LargeWindows,
    LongRows,
    NarrowFilters,
    SharedWeights,
    Signals,
    WideWindows,
)
from backends.testing.random_program import Tensor, compare_with_portable


class ShortRows(Filters):
    """Each vector of pixels is a row much shorter than it, in planes that end the pool."""

    capacities = ("16K",)

    def fill(self) -> None:
        source, result = self.input([8, 10, 6, 32]), Tensor([8, 2, 6, 1])
        self.filter("conv", source, [1, 9, 1, 32], result, [[1, 1, 0, 0]] * 2)


class FiltersTest(unittest.TestCase):
    def test_matches_portable_kernels(self) -> None:
        kernels = compare_with_portable(self, Filters, seeds=10)
        self.assertLessEqual({"hvx_conv_v2", "hvx_depthwise_v2"}, kernels)

    def test_narrow_layers_match_portable_kernels(self) -> None:
        self.assertIn("hvx_planar_v2", compare_with_portable(self, NarrowFilters, seeds=8))

    def test_long_rows_match_portable_kernels(self) -> None:
        self.assertIn("hvx_dot_v2", compare_with_portable(self, LongRows, seeds=6))

    def test_signals_match_portable_kernels(self) -> None:
        kernels = compare_with_portable(self, Signals, seeds=4)
        self.assertLessEqual(kernels, {"hvx_conv_v2", "hvx_planar_v2"})
        self.assertIn("hvx_conv_v2", kernels)

    def test_shared_weights_match_portable_kernels(self) -> None:
        kernels = compare_with_portable(self, SharedWeights, seeds=8)
        self.assertLessEqual({"hvx_corrected_dot", "hvx_shared_conv"}, kernels)

    def test_windows_wider_than_the_image(self) -> None:
        self.assertEqual(compare_with_portable(self, WideWindows, seeds=1), {"hvx_planar_v2"})

    def test_columns_match_portable_kernels(self) -> None:
        self.assertIn("hvx_depthwise_v2", compare_with_portable(self, Columns, seeds=6))

    def test_planes_hold_the_last_vector_of_short_rows(self) -> None:
        self.assertEqual(compare_with_portable(self, ShortRows, seeds=1), {"hvx_planar_v2"})

    def test_large_windows_keep_the_stack_small(self) -> None:
        self.assertEqual(compare_with_portable(self, LargeWindows, seeds=1), {"hvx_depthwise_v2"})


if __name__ == "__main__":
    unittest.main()
