"""The order with the largest area under the learning curve, with proof.

`optimum` is the way in. It has `reduction` build a `problem`, which `schedule` hands
to the table of `subsets` or to the `search` over `layers`, helped by `bounds`, `beam`
and `local_search`, all within one `budget`.
"""
