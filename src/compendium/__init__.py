"""What rebuilds the two papers from a checkout: see `python -m compendium --help`.

It needs the `notebooks` extra and is not in the wheel. The library never imports it.
"""
