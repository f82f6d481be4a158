## The January and July sales.

import ../../../money

const saleRate = 10

func seasonalDiscount*(gross: Money, month: range[1 .. 12]): Money =
  ## What comes off `gross` in the given month.
  if month in [1, 7]: gross.percent(saleRate) else: cents(0)
