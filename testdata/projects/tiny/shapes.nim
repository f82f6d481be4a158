## Imports nothing, so that it compiles in a moment.

type Square* = object
  side*: int

func square*(side: int): Square = Square(side: side)

func area*(shape: Square): int = shape.side * shape.side
