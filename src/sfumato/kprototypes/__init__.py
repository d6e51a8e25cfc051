"""Our model for any table: a mixture whose columns come in parts. Begin with `equations`.

`features` and `scales` encode a table. `method` joins the parts (`independent`, `correlated` and
`categories`) into a pass. On a `pilot` sample, `starts` and `candidates` fit each covariance, and
`groups` counts the groups, by way of `valleys` and `dependence`.
"""
