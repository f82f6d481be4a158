## The products that a customer has picked.

import catalog, money

type
  Line* = object
    product*: Product
    quantity*: int

  Cart* = object
    lines*: seq[Line]

func initCart*(): Cart =
  Cart(lines: @[])

proc add*(cart: var Cart, product: Product, quantity = 1) =
  ## Puts `quantity` of `product` into the cart.
  for line in cart.lines.mitems:
    if line.product.name == product.name:
      line.quantity += quantity
      return
  cart.lines.add Line(product: product, quantity: quantity)

func subtotal*(line: Line): Money =
  line.product.price * line.quantity

func total*(cart: Cart): Money =
  ## The price of everything in the cart, before discounts.
  for line in cart.lines:
    result = result + line.subtotal
