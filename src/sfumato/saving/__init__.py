"""A fitted model as a JSON file, whose layout docs/report.md gives.

`writing` and `loading` join the parts. `columns` saves what each column is, and a file for each
estimator its parameters. `baseline` and `drift` compare later rows with those of the fit.
"""
