import std/unittest
import shop/money

suite "money":
  test "cents have two digits":
    check $cents(305) == "3.05"

  test "a percentage rounds down":
    check cents(199).percent(10) == cents(19)
