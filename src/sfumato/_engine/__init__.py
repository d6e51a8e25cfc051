"""The numerical core: arrays in, arrays out, and neither pandas nor matplotlib.

Every model here is linear in suitable features of a row. Its dissimilarities are therefore one
product, ``table @ features``, and all that it needs to learn is a second, ``memberships @
features.T``, which adds up over blocks of rows. Shapes are written with s starts, k clusters,
b rows in a block and f features, of which the first is always the constant 1.
"""
