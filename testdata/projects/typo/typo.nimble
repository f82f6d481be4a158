version = "0.1.0"
author = "The nimlangserver authors"
description = "A program with one mistake, for `make demo`"
license = "MIT"
bin = @["greeting"]
