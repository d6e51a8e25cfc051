"""A fitted model and its table, as words, figures and one page.

`report` joins the steps. `subject` takes the inputs and `partition` labels the rows; `profiles`,
`traits`, `outcomes`, `examples` and `verdict` each find one part of what `page.html` says.
"""
