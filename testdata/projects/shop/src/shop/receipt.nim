## Renders a cart as text.

import std/strutils
import cart, money

const width = 28

include receipt_layout

func render*(cart: Cart): string =
  ## One row for each line of the cart, then the total.
  for line in cart.lines:
    result.add row($line.quantity & " x " & line.product.name, line.subtotal)
  result.add rule()
  result.add row("Total", cart.total)
