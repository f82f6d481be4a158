## Amounts of money, counted in whole cents.

import std/strutils

type
  Money* = object
    ## An amount that is never rounded by accident.
    cents*: int

func cents*(amount: int): Money =
  ## The amount of `amount` cents.
  Money(cents: amount)

func `+`*(left, right: Money): Money =
  cents(left.cents + right.cents)

func `-`*(left, right: Money): Money =
  cents(left.cents - right.cents)

func `*`*(price: Money, count: int): Money =
  cents(price.cents * count)

func percent*(amount: Money, rate: int): Money =
  ## `rate` per cent of `amount`, rounded down.
  cents(amount.cents * rate div 100)

func `$`*(amount: Money): string =
  $(amount.cents div 100) & "." & align($(amount.cents mod 100), 2, '0')
