"""Random operators other than convolutions give the same bytes on HVX as the portable kernels."""

import unittest

from backends.testing.random_operators import FewChannels, Operators, Rows, Transpositions
from backends.testing.random_program import compare_with_portable


class OperatorsTest(unittest.TestCase):
    def test_matches_portable_kernels(self) -> None:
        compare_with_portable(self, Operators, seeds=12)

    def test_few_channels_match_portable_kernels(self) -> None:
        kernels = compare_with_portable(self, FewChannels, seeds=6)
        self.assertLessEqual({"hvx_pool_v2", "hvx_pool_whole", "hvx_resize_strips"}, kernels)

    def test_transpositions_match_portable_kernels(self) -> None:
        self.assertIn("hvx_transpose", compare_with_portable(self, Transpositions, seeds=5))

    def test_rows_match_portable_kernels(self) -> None:
        kernels = compare_with_portable(self, Rows, seeds=8)
        self.assertEqual(kernels, {"hvx_softmax", "hvx_arg_max_rows", "hvx_arg_max_columns"})


if __name__ == "__main__":
    unittest.main()
