## Prices a shopping cart.

import shop/[cart, catalog, money, receipt]
import shop/pricing/rules/seasonal/discount

export cart, catalog, money, receipt

proc checkout*(cart: Cart, month: range[1 .. 12]): Money =
  ## What the customer pays for `cart` in the given month.
  let gross = cart.total
  gross - seasonalDiscount(gross, month)
