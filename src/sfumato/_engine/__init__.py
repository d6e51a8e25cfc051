"""The loop that every method runs on. It knows arrays, and imports no method and no pandas.

Every method is linear in suitable features of a row. Its dissimilarities are therefore one
product, ``coefficients @ features``, and all that it needs to learn is a second,
``memberships @ features.T``, whose sums add up over blocks of rows.

Shapes are written with s starts, k clusters, b rows in a block and f features, of which the first
is always the constant 1. So the first of a cluster's sums is its size.
"""
