import std/unittest
import shop
import helpers

suite "cart":
  test "the same product shares a line":
    check cartOf("tea", "tea").lines.len == 1

  test "the total adds up the lines":
    check cartOf("tea", "mug").total == cents(1150)

  test "January takes a tenth off":
    check cartOf("mug").checkout(1) == cents(720)
