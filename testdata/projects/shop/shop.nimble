const release = "0.3.1"

version = release
author = "The nimlangserver authors"
description = "Prices a shopping cart"
license = "MIT"
srcDir = "src"
bin = @["till"]

requires "nim >= 1.6.0"

task receipt, "Print a sample receipt":
  exec "nim c -r --hints:off src/till.nim"
