"""The steps by which `tdtutor.files.light_curves` turns a table into curves, in their order.

- ``tables`` and ``text_tables`` open the data.
- ``columns`` gives each column its role, from the user's ``options`` or the table in ``names``.
- ``layout`` finds the images' values, and the errors of each.
- ``groups`` sorts the rows by lens, band and image.
- ``times`` and ``brightness`` convert the numbers, with the help of ``units``.
- ``mixtures`` checks that each curve is only one.
"""
